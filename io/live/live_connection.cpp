#include "io/live/live_connection.hpp"

#include <fmt/format.h>

#include <utility>

#include "framefuse/error.hpp"
#include "io/baggage.hpp"
#include "io/file_source.hpp"
#include "io/live/camera.hpp"
#include "io/live/pattern.hpp"

namespace framefuse::io {

LiveConnection::LiveConnection(InputSettings settings, FrameMemory& memory, const std::stop_token& stop)
    : path_(settings.path),
      timeout_(settings.timeout),
      run_stop_(stop),
      forward_stop_(stop, [this] { stop_.request_stop(); }) {
  const bool is_camera = is_video_device(path_);
  if (is_camera || is_url(path_))
    settings.outside_timeout = [&watchdog = watchdog_.emplace()](const auto& work) {
      watchdog.overlook(work);
    };
  std::error_code unknown;
  settings.low_delay = is_url(path_) || path_ == "-" || std::filesystem::is_other(path_, unknown);
  // These two count over all connections.
  settings.frames.reset();
  settings.duration.reset();
  within(2 * timeout_, [&] {
    if (is_camera) {
      source_ = open_camera(settings, memory, stop_.get_token());
    } else if (path_ == pattern_path) {
      source_ = open_pattern(settings, memory);
    } else {
      source_ = std::make_unique<FileSource>(settings, memory, stop_.get_token());
    }
  });
  if (watchdog_) damaged_ = source_->damaged();
}

void LiveConnection::within(double seconds, const std::function<void()>& work) {
  const auto timed_out = [&] { return stop_.stop_requested() && !run_stop_.stop_requested(); };
  if (watchdog_) watchdog_->arm(stop_, seconds);
  try {
    work();
  } catch (const Error&) {
    if (!timed_out()) throw;
  }
  if (watchdog_) watchdog_->disarm();
  if (timed_out())
    throw Error(fmt::format("No picture came from \"{}\" for {:g} s (input.timeout).", path_, seconds));
}

std::optional<Frame> LiveConnection::read() {
  std::optional<Frame> frame;
  within(timeout_, [&] {
    while (!frame || !frame->image) {
      std::optional<Frame> next = source_->read();
      if (!next) break;
      frame = frame ? supersede(std::move(*frame), std::move(*next)) : std::move(*next);
    }
  });
  return frame;
}

std::int64_t LiveConnection::take_damaged() {
  const std::int64_t before = std::exchange(damaged_, source_->damaged());
  return damaged_ - before;
}

std::int64_t LiveConnection::take_dropped() {
  const std::int64_t before = std::exchange(dropped_, source_->dropped());
  return dropped_ - before;
}

}  // namespace framefuse::io
