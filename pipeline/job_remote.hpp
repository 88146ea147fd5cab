#pragma once

#include <functional>
#include <mutex>

#include "framefuse/remote.hpp"
#include "pipeline/reloader.hpp"
#include "pipeline/ring.hpp"

namespace framefuse {

class JobRemote final : public Remote {
 public:
  struct Parts {
    Reloader& reloader;
    FrameTap& tap;
    Orientation orientation;             ///< Of the input.
    std::shared_ptr<io::Gpu> gpu;        ///< May be null.
    std::function<void(double)> seek{};  ///< Takes a fraction; empty where the input cannot.
  };

  /// Calls `control.attach`, and keeps its result for as long as it lives.
  JobRemote(Parts parts, const JobControl& control);

  void note(const Progress& progress);

  [[nodiscard]] Tuning tuning() const override;
  [[nodiscard]] Progress progress() const override;
  void set(const std::string& filter, const std::string& key, const std::string& value) override;
  void save() override { parts_.reloader.save(); }
  std::optional<Comparison> compare(std::chrono::milliseconds patience) override;
  [[nodiscard]] bool can_seek() const override { return parts_.seek != nullptr; }
  void seek(double fraction) override;

 private:
  std::string jpeg_of(const io::Frame& frame, Orientation orientation);

  Parts parts_;
  mutable std::mutex progress_mutex_;
  Progress progress_;
  std::mutex encoding_;  ///< However many are watching, they take one core at most.
  Ring ring_;
  std::shared_ptr<Backend> backend_ = make_cpu_backend(1);
  std::shared_ptr<void> attached_;  ///< Last, because its threads use the rest.
};

}  // namespace framefuse
