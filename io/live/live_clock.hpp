#pragma once

#include <atomic>

#include "io/frame.hpp"
#include "io/media.hpp"

namespace framefuse::io {

/// Joins the times of a live input's parts (connections, passes of a loop, seeks) into one rising time,
/// in microseconds from the first picture. One thread places; any may ask the time.
class LiveClock {
 public:
  enum class Seam {
    tight,     ///< The next picture follows the last one directly.
    true_gap,  ///< The time that has passed in between is kept.
  };

  /// The next picture begins a part.
  void begin_part(Seam seam) { seam_ = seam; }
  /// The joined time of a picture whose own is `time`.
  std::int64_t place(std::int64_t time, std::int64_t duration);
  /// Notes when the picture last placed was captured.
  void note_arrival(Clock::time_point arrival);

  /// Shifts a packet of the current part. False for one that lies before the part's first picture.
  bool place(AVPacket& packet, AVRational time_base) const;

  /// Where the last picture ends.
  [[nodiscard]] std::int64_t end() const { return end_; }
  /// Whether a picture has arrived. Until then, the time is 0.
  [[nodiscard]] bool is_running() const { return origin_.load() != Clock::time_point(); }
  /// The time that a picture captured at this moment would get.
  [[nodiscard]] std::int64_t now() const;
  /// The same for a placeholder. Later pictures come after it, even if their own times show no gap.
  std::int64_t reserve_now() { return reserved_ = now(); }

 private:
  std::optional<Seam> seam_ = Seam::tight;
  std::int64_t offset_ = 0;
  std::int64_t part_start_ = 0;
  std::int64_t last_ = 0;
  std::int64_t end_ = 0;
  std::atomic<std::int64_t> reserved_ = -1;
  std::atomic<Clock::time_point> origin_{};  ///< When time 0 was, going by the last picture.
};

}  // namespace framefuse::io
