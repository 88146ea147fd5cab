#include "io/encode/stitcher.hpp"

#include <cstring>

namespace framefuse::io {
namespace {

/// x264 starts with 700 bytes of text about its settings, which a stream needs only once.
void remove_x264_banner(AVPacket& packet) {
  using namespace std::string_view_literals;
  constexpr std::string_view start_code = "\0\0\1"sv;
  constexpr std::string_view user_data = "\0\0\1\6\5"sv;
  constexpr std::size_t longest_header = 40;  // The message's length and identifier.
  const std::string_view bytes(reinterpret_cast<const char*>(packet.data), packet.size);
  const std::size_t start = bytes.find(user_data);
  if (start == std::string_view::npos || bytes.substr(start, longest_header).find("x264") == bytes.npos)
    return;
  const std::size_t end = bytes.find(start_code, start + start_code.size());
  if (end == std::string_view::npos) return;
  check(av_packet_make_writable(&packet), "Cannot join the pieces of the video");
  std::memmove(packet.data + start, packet.data + end, packet.size - end);
  av_shrink_packet(&packet, packet.size - static_cast<int>(end - start));
}

}  // namespace

void Stitcher::start_run() {
  ++runs_;
  at_start_ = true;
}

void Stitcher::stitch(AVPacket& packet) {
  // An encoder's decoding times are the display times in order, a fixed number of pictures late. At its
  // start it has to invent the first few, and those would collide with the run before.
  ahead_.insert(packet.pts);
  if (runs_ > 1) {
    packet.dts = *ahead_.begin();
    if (at_start_ && codec_ == AV_CODEC_ID_H264) remove_x264_banner(packet);
  }
  at_start_ = false;
  ahead_.erase(ahead_.begin(), ahead_.upper_bound(packet.dts == AV_NOPTS_VALUE ? packet.pts : packet.dts));
}

}  // namespace framefuse::io
