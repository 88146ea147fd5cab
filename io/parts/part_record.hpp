#pragma once

#include <span>

#include "io/media.hpp"
#include "io/parts/part_label.hpp"

namespace framefuse::io {

/// All that a part says beside its packets.
struct PartRecord {
  PartLabel label;
  /// The input's, but `video` and `frame_rate` are those of the encoded stream.
  Media media;
  std::string container;  ///< The muxer for which it was encoded.
  std::vector<LibraryOption> muxer_options{};
  std::vector<std::string> left_out{};  ///< By the encoder.
  std::int64_t pictures = 0;
  std::int64_t damaged = 0;
};

/// As CBOR, with names for whatever FFmpeg may number anew.
std::vector<std::uint8_t> pack(const PartRecord& record);
/// Throws Error where the bytes are no record, or name something that this FFmpeg lacks.
PartRecord unpack_record(std::span<const std::uint8_t> bytes);

/// Whether the pictures of two parts can be decoded as one stream.
bool have_same_video(const PartRecord& one, const PartRecord& other);

}  // namespace framefuse::io
