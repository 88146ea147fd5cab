#pragma once

#include <set>

#include "io/libav.hpp"

namespace framefuse::io {

/// Makes one stream of runs of pictures that separate encoders with the same settings have coded.
class Stitcher {
 public:
  /// The first run shows how far the encoder reorders pictures, so it needs this many unless it is alone.
  static constexpr int shortest_first_run = 16;

  explicit Stitcher(AVCodecID codec) : codec_(codec) {}

  /// Before the first packet of each run.
  void start_run();
  /// Gives the next packet the decoding time that one encoder would have given it.
  void stitch(AVPacket& packet);

 private:
  AVCodecID codec_;
  int runs_ = 0;
  bool at_start_ = false;
  std::multiset<std::int64_t> ahead_;  ///< Display times that no decoding time has reached.
};

}  // namespace framefuse::io
