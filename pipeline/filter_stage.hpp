#pragma once

#include <atomic>

#include "pipeline/bounded_queue.hpp"
#include "pipeline/carrier.hpp"
#include "pipeline/frame_tap.hpp"

namespace framefuse {

/// Frames go in, and come out filtered and in order. One thread pushes and one receives.
class FilterStage {
 public:
  /// A carrier needs a lane for each queued frame, one for the frame being pushed and one for that being
  /// received.
  static constexpr int lanes_for(int capacity) { return capacity + 2; }

  FilterStage(std::unique_ptr<Carrier> carrier, int capacity, std::shared_ptr<CompiledChain> chain);
  FilterStage(const FilterStage&) = delete;
  FilterStage& operator=(const FilterStage&) = delete;
  ~FilterStage() = default;

  /// Filters `input` into `output`, and waits while the stage is full. False once it is closed.
  bool push(io::Frame input, io::Frame output);
  /// The same for a frame that needs no work.
  bool pass(io::Frame frame);

  /// Nothing once the stage is cancelled, or closed and empty. Polls for `spin_seconds` before it sleeps.
  std::optional<io::Frame> receive(double spin_seconds = 0);

  void close() { queue_.close(); }
  void cancel() { queue_.cancel(); }

  /// From any thread. The next frame that is pushed takes the new chain.
  void replace_chain(std::shared_ptr<CompiledChain> chain);

  /// From any thread. The time of the frame that was pushed last.
  [[nodiscard]] double time() const { return time_; }

  /// Sees each filtered frame, with its input, as it is received.
  FrameTap& tap() { return tap_; }

  [[nodiscard]] std::vector<StageTime> stage_times() const { return carrier_->stage_times(); }

 private:
  struct Passage {
    io::Frame input;
    io::Frame output;
    std::optional<int> lane;
  };

  std::mutex chain_mutex_;
  std::shared_ptr<CompiledChain> chain_;
  FrameTap tap_;
  int lanes_;
  std::int64_t frames_ = 0;
  std::atomic<double> time_ = 0;
  bool refused_ = false;  ///< `entering_` was started but never queued, so its lane stays taken.
  // After a failure the GPU may still be using these frames, so they outlive the carrier.
  BoundedQueue<Passage> queue_;
  Passage entering_;
  std::optional<Passage> leaving_;
  std::unique_ptr<Carrier> carrier_;
};

}  // namespace framefuse
