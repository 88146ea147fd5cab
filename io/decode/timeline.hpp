#pragma once

#include <map>
#include <optional>

#include "io/libav.hpp"

namespace framefuse::io {

/// The most frames that are stored before a picture and play after it, as H.264 and HEVC limit them.
inline constexpr int most_reordering = 16;

/// Closes the jumps and wraps of a clock that may restart, as in MPEG-TS, and keeps the tracks in step.
class JumpCloser {
 public:
  /// Shifts the times of `packet`. A `sparse` track, such as subtitles, only follows the others.
  void close(AVPacket& packet, AVRational time_base, bool sparse);

 private:
  struct Clock {  // In microseconds.
    std::int64_t offset = 0;
    std::int64_t last = 0;
    std::int64_t step = 0;
  };
  std::map<int, Clock> clocks_;
  std::int64_t newest_offset_ = 0;
  std::optional<std::int64_t> furthest_;  ///< The latest time that any track has reached.
};

/// Gives each picture a time after the one before it, and a duration, whatever the input leaves out.
class PictureClock {
 public:
  struct Time {
    std::int64_t pts = 0;
    std::int64_t duration = 0;
  };

  /// `first_time`, in microseconds, is for a first picture that has none.
  PictureClock(AVRational time_base, AVRational frame_rate, std::int64_t first_time);
  /// `pts` may be AV_NOPTS_VALUE and `duration` 0.
  Time next(std::int64_t pts, std::int64_t duration);

 private:
  std::int64_t first_pts_;
  std::int64_t usual_duration_;
  std::int64_t restart_;  ///< A step back by more than this is a clock that has restarted.
  std::int64_t offset_ = 0;
  std::optional<Time> last_;
};

}  // namespace framefuse::io
