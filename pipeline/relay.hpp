#pragma once

#include <atomic>
#include <future>
#include <stop_token>
#include <thread>

#include "pipeline/filter_stage.hpp"
#include "pipeline/first_error.hpp"

namespace framefuse {

/// The three threads of a job: one reads the source, one feeds the filter stage, one writes to the sink.
class Relay {
 public:
  struct Parts {
    io::Source& source;
    FilterStage& stage;
    io::Sink& sink;
    /// Called on the writing thread after the last frame, unless the relay was stopped.
    std::function<void()> finish;
    int queue_depth = 1;
    bool passes_through = false;  ///< The source's frames are what the sink wants.
  };

  /// Starts at once. `stop` ends it early; a failing thread requests it too, which frees the others.
  Relay(Parts parts, std::stop_source stop);
  Relay(const Relay&) = delete;
  Relay& operator=(const Relay&) = delete;
  ~Relay();

  /// True once the last frame is written, or the relay has stopped or failed.
  bool wait_for(std::chrono::milliseconds patience) const;
  /// Waits for the threads, and throws the error that stopped them, if one did.
  void join();

  [[nodiscard]] std::int64_t frames() const { return frames_; }
  /// Of the last picture written.
  [[nodiscard]] double time() const { return time_; }
  /// After `join`.
  [[nodiscard]] std::vector<StageTime> stage_times() const;

 private:
  void read();
  void feed();
  void write();

  Parts parts_;
  std::stop_source stop_;
  BoundedQueue<io::Frame> decoded_;
  std::stop_callback<std::function<void()>> on_stop_;
  FirstError error_{stop_};
  std::atomic<std::int64_t> frames_ = 0;
  std::atomic<double> time_ = 0;
  double read_seconds_ = 0;
  double write_seconds_ = 0;
  std::array<std::future<void>, 3> threads_;
};

}  // namespace framefuse
