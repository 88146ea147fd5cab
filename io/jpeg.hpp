#pragma once

#include <cstdint>
#include <span>
#include <vector>

#include "io/libav_versions.hpp"

namespace framefuse::io {

/// A part of a JPEG file's header, from its marker to the next.
struct JpegSegment {
  static constexpr int baseline_frame = 0xC0;
  static constexpr int huffman_tables = 0xC4;
  static constexpr int scan = 0xDA;
  static constexpr int restart_interval = 0xDD;
  static constexpr int comment = 0xFE;

  std::span<const std::uint8_t> bytes;

  [[nodiscard]] int marker() const { return bytes[1]; }
  /// An application's data, such as JFIF or an ICC profile, or a comment.
  [[nodiscard]] bool is_metadata() const { return marker() >> 4 == 0xE || marker() == comment; }
};

/// The segments after the start marker, up to and with the header of the first scan. Empty where they are
/// not well formed.
std::vector<JpegSegment> jpeg_header(std::span<const std::uint8_t> file);

/// libavcodec's encoder for good 4:2:0 pictures with the standard Huffman tables; not yet open.
EncoderPtr make_jpeg_encoder(int width, int height);

/// Opens `encoder` for one block, and returns that block as a file: its header is what the encoder's
/// settings and the properties of `picture` would give.
std::vector<std::uint8_t> encode_blank_jpeg(AVCodecContext& encoder, const AVFrame& picture);

}  // namespace framefuse::io
