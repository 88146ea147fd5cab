#pragma once

#include <functional>

#include "io/live/watchdog.hpp"
#include "io/settings.hpp"
#include "io/video_source.hpp"

namespace framefuse::io {

/// One opening of a live input. A camera or a URL that gives no picture for `timeout` seconds fails.
class LiveConnection {
 public:
  /// Throws Error. Opening may take twice the timeout, since a stream is joined at a keyframe.
  LiveConnection(InputSettings settings, FrameMemory& memory, const std::stop_token& stop);

  /// The next picture with the packets before it; after the last one, any packets that are left.
  /// Nothing at the end and after a stop. Throws Error.
  std::optional<Frame> read();

  [[nodiscard]] const VideoSource& source() const { return *source_; }
  /// What has been found since the last call. Joining a stream between keyframes is no damage.
  [[nodiscard]] std::int64_t take_damaged();
  [[nodiscard]] std::int64_t take_dropped();

 private:
  /// Runs `work` under the watchdog.
  void within(double seconds, const std::function<void()>& work);

  std::string path_;
  double timeout_;
  std::stop_token run_stop_;
  std::stop_source stop_;
  std::stop_callback<std::function<void()>> forward_stop_;
  std::optional<Watchdog> watchdog_;
  std::unique_ptr<VideoSource> source_;
  std::int64_t damaged_ = 0;
  std::int64_t dropped_ = 0;
};

}  // namespace framefuse::io
