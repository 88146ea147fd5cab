#pragma once

#include "io/video_source.hpp"
#include "pipeline/job_remote.hpp"

namespace framefuse {

/// The filters of a running job, with what reloads and previews them. File jobs and live runs share it.
class RunningChain {
 public:
  struct Parts {
    const ChosenBackend& backend;
    const io::VideoSource& source;
    std::shared_ptr<CompiledChain> chain;
    int capacity = 1;                    ///< Frames in flight.
    std::unique_ptr<Reloader> reloader;  ///< Null where nothing is watched.
    bool preview = false;
    std::function<void(double)> seek{};
  };

  /// The back end, the source and `control` must outlive it.
  RunningChain(Parts parts, const JobControl& control);

  [[nodiscard]] FilterStage& stage() { return stage_; }
  [[nodiscard]] bool is_observed() const { return remote_ || control_.on_progress; }
  void tell(const Progress& progress);

  /// What every kind of job reports. `stages` are those after the start-up.
  [[nodiscard]] Report report(double start_up, const std::vector<StageTime>& stages, const Ring& ring) const;

 private:
  const ChosenBackend& backend_;
  const io::VideoSource& source_;
  const JobControl& control_;
  PlanRequest request_;
  FilterStage stage_;
  std::unique_ptr<Reloader> reloader_;
  std::optional<JobRemote> remote_;
};

}  // namespace framefuse
