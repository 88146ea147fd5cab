#pragma once

#include <set>
#include <string>

#include "io/libav.hpp"

namespace framefuse::io {

/// Whether a new decoder that starts at a packet gives the same pictures as one that has read all before it.
enum class Split {
  none,
  closed,  ///< It does.
  /// It does from this packet's time on. Pictures that follow it in the file and play before it need the
  /// packets before it.
  open,
};

/// Finds split points in the bitstream, since containers also flag keyframes that need earlier packets.
class SplitPoints {
 public:
  /// With `untimed`, the packets' times are not used, as in a raw stream.
  SplitPoints(const AVStream& stream, bool untimed);

  /// Why the stream has no further split point; empty while it may have.
  [[nodiscard]] const std::string& obstacle() const { return obstacle_; }

  /// Must see every packet of the stream, in order.
  Split next(const AVPacket& packet);

 private:
  Split in_bitstream(const AVPacket& packet);
  Split in_units(std::string_view bytes);

  AVCodecID codec_;
  bool untimed_;
  bool times_show_order_;  ///< Otherwise a decoder guesses the times from all that it has seen.
  std::int64_t last_pts_ = AV_NOPTS_VALUE;
  std::string extradata_;
  int length_bytes_ = 0;  ///< Before each unit of H.264 or HEVC; 0 where start codes part them.
  std::set<std::string, std::less<>> parameter_sets_;  ///< Those that packets have carried.
  bool replaced_extradata_ = false;
  std::string obstacle_;
};

}  // namespace framefuse::io
