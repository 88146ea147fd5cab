#include "io/decode/timeline.hpp"

extern "C" {
#include <libavutil/common.h>
}

#include <algorithm>

namespace framefuse::io {
namespace {

constexpr std::int64_t second = AV_TIME_BASE;
/// A longer silence of all tracks is a jump of the clock. FFmpeg draws the line at the same place.
constexpr std::int64_t longest_gap = 10 * second;
constexpr std::int64_t jitter = second / 10;
/// How far apart tracks that play together may be stored.
constexpr std::int64_t interleaving = 2 * second;

}  // namespace

void JumpCloser::close(AVPacket& packet, AVRational time_base, bool sparse) {
  const auto found = clocks_.find(packet.stream_index);
  std::int64_t offset = found != clocks_.end() ? found->second.offset : newest_offset_;
  if (packet.dts != AV_NOPTS_VALUE && !sparse) {
    const std::int64_t stored = av_rescale_q(packet.dts, time_base, microseconds);
    std::int64_t step = av_rescale_q(packet.duration, time_base, microseconds);
    if (found != clocks_.end()) {
      const Clock& clock = found->second;
      const auto follows = [&](std::int64_t shift, std::int64_t slack) {
        return stored + shift >= clock.last - slack && stored + shift <= furthest_.value_or(0) + longest_gap;
      };
      if (!follows(offset, jitter)) {
        // The first track to meet a jump measures it, and the others take its measure.
        if (offset == newest_offset_ || !follows(newest_offset_, interleaving)) {
          newest_offset_ = clock.last + clock.step - stored;
        }
        offset = newest_offset_;
      }
      if (step <= 0) step = std::clamp<std::int64_t>(stored + offset - clock.last, 0, second);
    }
    clocks_[packet.stream_index] = {offset, stored + offset, step};
    furthest_ = std::max(furthest_.value_or(stored + offset), stored + offset);
  }
  shift_times(packet, av_rescale_q(offset, microseconds, time_base));
}

PictureClock::PictureClock(AVRational time_base, AVRational frame_rate, std::int64_t first_time)
    : first_pts_(av_rescale_q(first_time, microseconds, time_base)),
      usual_duration_(std::max<std::int64_t>(1, av_rescale_q(1, av_inv_q(frame_rate), time_base))),
      restart_(std::max(av_rescale_q(second, microseconds, time_base), 16 * usual_duration_)) {}

PictureClock::Time PictureClock::next(std::int64_t pts, std::int64_t duration) {
  Time time{pts == AV_NOPTS_VALUE ? first_pts_ : av_sat_add64(pts, offset_),
            duration > 0 ? duration : usual_duration_};
  if (last_) {
    const std::int64_t expected = av_sat_add64(last_->pts, last_->duration);
    if (pts == AV_NOPTS_VALUE) {
      time.pts = expected;
    } else if (time.pts < av_sat_sub64(last_->pts, restart_)) {
      offset_ = av_sat_sub64(expected, pts);
      time.pts = expected;
    }
    time.pts = std::max(time.pts, av_sat_add64(last_->pts, 1));
  }
  last_ = time;
  return time;
}

}  // namespace framefuse::io
