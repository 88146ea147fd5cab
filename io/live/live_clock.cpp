#include "io/live/live_clock.hpp"

#include <algorithm>
#include <utility>

namespace framefuse::io {

std::int64_t LiveClock::place(std::int64_t time, std::int64_t duration) {
  if (!seam_ && av_sat_add64(time, offset_) <= reserved_) seam_ = Seam::true_gap;
  if (const std::optional<Seam> seam = std::exchange(seam_, std::nullopt)) {
    part_start_ = *seam == Seam::tight ? end_ : std::max(end_, now());
    offset_ = av_sat_sub64(part_start_, time);
  }
  last_ = av_sat_add64(time, offset_);
  end_ = av_sat_add64(last_, duration);
  return last_;
}

void LiveClock::note_arrival(Clock::time_point arrival) {
  constexpr std::int64_t century =
      std::int64_t{100} * 365 * 24 * 3600 * AV_TIME_BASE;  // Fits in nanoseconds.
  origin_ = arrival - std::chrono::microseconds(std::clamp(last_, -century, century));
}

bool LiveClock::place(AVPacket& packet, AVRational time_base) const {
  shift_times(packet, av_rescale_q(offset_, microseconds, time_base));
  return packet.pts == AV_NOPTS_VALUE || av_compare_ts(packet.pts, time_base, part_start_, microseconds) >= 0;
}

std::int64_t LiveClock::now() const {
  if (!is_running()) return 0;
  return std::chrono::duration_cast<std::chrono::microseconds>(Clock::now() - origin_.load()).count();
}

}  // namespace framefuse::io
