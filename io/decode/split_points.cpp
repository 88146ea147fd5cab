#include "io/decode/split_points.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <vector>

#include "io/decode/video_decoder.hpp"

namespace framefuse::io {
namespace {

constexpr std::string_view start_code{"\0\0\1", 3};

unsigned byte_at(std::string_view bytes, std::size_t at) {
  return at < bytes.size() ? static_cast<unsigned char>(bytes[at]) : 0;
}

/// Takes the next unit off `bytes`. A slice between start codes keeps what follows it, which saves the
/// search.
template <class IsSlice>
std::string_view take_unit(std::string_view& bytes, int length_bytes, const IsSlice& is_slice) {
  std::size_t size = 0;
  if (length_bytes > 0) {
    for (int index = 0; index < length_bytes; ++index) size = size << 8 | byte_at(bytes, index);
    bytes.remove_prefix(std::min<std::size_t>(length_bytes, bytes.size()));
  } else {
    const std::size_t start = bytes.find(start_code);
    bytes.remove_prefix(start == std::string_view::npos ? bytes.size() : start + start_code.size());
    size = is_slice(bytes) ? bytes.size() : bytes.find(start_code);
  }
  std::string_view unit = bytes.substr(0, size);
  bytes.remove_prefix(unit.size());
  while (unit.ends_with('\0')) unit.remove_suffix(1);
  return unit;
}

/// Whether an H.264 SEI unit promises exact pictures from this one on.
bool recovers_at_once(std::string_view unit) {
  std::string bytes;
  for (std::size_t at = 1; at < unit.size(); ++at) {
    const bool is_escape = at >= 3 && unit.substr(at - 2, 3) == std::string_view("\0\0\3", 3);
    if (!is_escape) bytes += unit[at];
  }
  for (std::size_t at = 0; at < bytes.size();) {
    const auto number = [&] {
      std::size_t sum = 0;
      for (; byte_at(bytes, at) == 255; ++at) sum += 255;
      return sum + byte_at(bytes, at++);
    };
    const std::size_t type = number();
    const std::size_t size = number();
    // The first three bits: no frames to wait, an exact match, and no broken link.
    if (constexpr std::size_t recovery_point = 6; type == recovery_point)
      return byte_at(bytes, at) >> 5 == 0b110;
    at += size;
  }
  return false;
}

bool is_vp9_keyframe(unsigned header) {
  const bool is_profile_3 = (header & 0x30U) == 0x30;  // Its header has one bit more.
  return header >> 6 == 2 && (header & (is_profile_3 ? 0x06U : 0x0CU)) == 0;
}

std::string obstacle_in(const AVStream& stream) {
  const AVCodecParameters& video = *stream.codecpar;
  const char* codec = avcodec_get_name(video.codec_id);
  if (!is_one_of(codec, "h264,hevc,vp8,vp9,mjpeg,prores,dnxhd"))
    return fmt::format("{} is decoded in one piece", codec);
  if (declares_webm_alpha(stream)) return "its alpha has keyframes of its own";
  if (video.codec_id != AV_CODEC_ID_H264) return {};
  if (video.field_order > AV_FIELD_PROGRESSIVE) return "interlaced H.264 may keep a picture in two packets";
  // Decoders work around old encoders' faults there, by a version that only the first packet names.
  constexpr int high_444 = 244;
  constexpr int profile_without_flags = 0xFF;
  return (video.profile & profile_without_flags) == high_444
             ? "4:4:4 and lossless H.264 depend on the first packet"
             : "";
}

}  // namespace

SplitPoints::SplitPoints(const AVStream& stream, bool untimed)
    : codec_(stream.codecpar->codec_id),
      untimed_(untimed),
      times_show_order_(stream.codecpar->video_delay == 0),
      extradata_(stream.codecpar->extradata, stream.codecpar->extradata + stream.codecpar->extradata_size),
      obstacle_(obstacle_in(stream)) {
  if (byte_at(extradata_, 0) == 1)
    length_bytes_ = static_cast<int>(byte_at(extradata_, codec_ == AV_CODEC_ID_H264 ? 4 : 21) % 4 + 1);
}

Split SplitPoints::next(const AVPacket& packet) {
  if (!obstacle_.empty() || packet.size == 0) return Split::none;
  if (av_packet_get_side_data(&packet, AV_PKT_DATA_NEW_EXTRADATA, nullptr) != nullptr)
    obstacle_ = "its codec's headers change";
  const bool untimed = untimed_ || (packet.pts == AV_NOPTS_VALUE && packet.dts == AV_NOPTS_VALUE);
  if (!untimed && packet.pts == AV_NOPTS_VALUE) obstacle_ = "not all its pictures have times";
  // Remuxing a raw stream or an AVI numbers the packets as they are stored, which hides the reordering.
  times_show_order_ = times_show_order_ || (!untimed && packet.pts < last_pts_);
  last_pts_ = packet.pts;
  const Split split = in_bitstream(packet);
  const bool is_whole_key = (packet.flags & (AV_PKT_FLAG_KEY | AV_PKT_FLAG_CORRUPT)) == AV_PKT_FLAG_KEY;
  if (!obstacle_.empty() || !(untimed || times_show_order_) || !is_whole_key) return Split::none;
  return split == Split::open && untimed ? Split::none : split;
}

Split SplitPoints::in_bitstream(const AVPacket& packet) {
  const std::string_view bytes(reinterpret_cast<const char*>(packet.data), packet.size);
  if (codec_ == AV_CODEC_ID_H264 || codec_ == AV_CODEC_ID_HEVC) return in_units(bytes);
  bool is_key = true;
  if (codec_ == AV_CODEC_ID_VP8) is_key = byte_at(bytes, 0) % 2 == 0;
  if (codec_ == AV_CODEC_ID_VP9) is_key = is_vp9_keyframe(byte_at(bytes, 0));
  if (codec_ == AV_CODEC_ID_MJPEG)
    is_key = bytes.find("\xFF\xDB") != std::string_view::npos;  // Its own tables.
  return is_key ? Split::closed : Split::none;
}

Split SplitPoints::in_units(std::string_view bytes) {
  const bool is_h264 = codec_ == AV_CODEC_ID_H264;
  const auto type_of = [&](std::string_view unit) {
    return is_h264 ? byte_at(unit, 0) % 32 : byte_at(unit, 0) / 2 % 64;
  };
  const auto is_slice = [&](std::string_view unit) { return type_of(unit) <= (is_h264 ? 5U : 31U); };

  Split split = Split::none;
  std::set<std::string_view> carried;
  while (!bytes.empty()) {
    const std::string_view unit = take_unit(bytes, length_bytes_, is_slice);
    const unsigned type = type_of(unit);
    if (is_h264 ? type == 7 || type == 8 : type >= 32 && type <= 34) {
      carried.insert(unit);
      parameter_sets_.emplace(unit);
      replaced_extradata_ = replaced_extradata_ || extradata_.find(unit) == std::string::npos;
    } else if (is_h264 ? type == 5 : type == 19 || type == 20) {  // IDR.
      split = Split::closed;
    } else if (is_h264 ? type == 6 && recovers_at_once(unit) : type == 21) {  // A recovery point, or CRA.
      split = Split::open;
    }
  }
  if (constexpr std::size_t most_sets = 64; parameter_sets_.size() > most_sets)
    obstacle_ = "its codec's headers change";
  // A new decoder knows only the extradata and this packet.
  return !replaced_extradata_ || carried.size() == parameter_sets_.size() ? split : Split::none;
}

}  // namespace framefuse::io
