#pragma once

#include <cstdint>
#include <span>
#include <vector>

namespace framefuse::io {

/// A part of a JPEG file's header, from its marker to the next.
struct JpegSegment {
  static constexpr int baseline_frame = 0xC0;
  static constexpr int huffman_tables = 0xC4;
  static constexpr int scan = 0xDA;

  std::span<const std::uint8_t> bytes;

  [[nodiscard]] int marker() const { return bytes[1]; }
  /// An application's data, such as JFIF or an ICC profile, or a comment.
  [[nodiscard]] bool is_metadata() const { return marker() >> 4 == 0xE || marker() == 0xFE; }
};

/// The segments after the start marker, up to and with the header of the first scan. Empty where they are
/// not well formed.
inline std::vector<JpegSegment> jpeg_header(std::span<const std::uint8_t> file) {
  std::vector<JpegSegment> segments;
  if (file.size() < 2 || file[0] != 0xFF || file[1] != 0xD8) return segments;
  for (file = file.subspan(2); file.size() >= 4 && file[0] == 0xFF;) {
    const std::size_t size = 2 + (std::size_t{file[2]} << 8 | file[3]);
    if (size < 4 || size > file.size()) break;
    segments.push_back({file.first(size)});
    if (segments.back().marker() == JpegSegment::scan) return segments;
    file = file.subspan(size);
  }
  return {};
}

}  // namespace framefuse::io
