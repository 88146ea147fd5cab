#pragma once

#include <list>

#include "io/live/live_source.hpp"
#include "pipeline/filter_stage.hpp"
#include "pipeline/first_error.hpp"
#include "pipeline/live/live_output.hpp"

namespace framefuse {

/// The threads of a live run: one captures, one filters the newest frame, and each output has its own.
/// Outputs get only what has passed the stage, or the placeholder.
class LiveRelay {
 public:
  struct Parts {
    io::LiveSource& source;
    FilterStage& stage;              ///< Writes the type of the first output.
    std::list<LiveOutput>& outputs;  ///< Not yet started.
    bool on_demand = false;
    bool deinterlaces = false;
  };

  /// Starts at once. `stop`, which the source must obey, ends it; a failure requests it too.
  LiveRelay(Parts parts, std::stop_source stop);
  LiveRelay(const LiveRelay&) = delete;
  LiveRelay& operator=(const LiveRelay&) = delete;
  ~LiveRelay();

  /// True once the input has ended, or the relay has stopped or failed.
  bool wait_for(std::chrono::milliseconds patience) const;
  /// Finishes the outputs. Then throws the error of the input or the filters, or that of the first output
  /// where none is left.
  void join();

  [[nodiscard]] LiveFigures figures(LatencyLog::Span span) const;

 private:
  void capture();
  void feed();
  io::Frame filter(io::Frame input);
  io::Frame placeholder();
  void distribute(io::Frame frame);
  void rethrow_if_no_output_is_left() const;
  void follow_readers();
  void finish();

  Parts parts_;
  std::stop_source stop_;
  Mailbox captured_;
  std::optional<io::Frame> placeholder_;
  io::Clock::time_point last_watched_ = io::Clock::now();
  std::atomic<bool> has_signal_ = true;
  FirstError error_{stop_};
  std::array<std::future<void>, 2> threads_;
};

}  // namespace framefuse
