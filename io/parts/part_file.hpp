#pragma once

// A part keeps packets just as the encoder and the input gave them, which no common container does. So `join`
// puts the same packets into the same muxer as one run would. Numbers are little-endian:
//
//     "framefuse part\n", version (4 bytes), blocks of packets, the block of the record,
//     the record's position (8 bytes), "whole\n"
//
// A block is its kind (1 byte), its length (8), its bytes and their Adler-32 (4).

#include <filesystem>

#include "io/parts/part_record.hpp"

namespace framefuse::io {

enum class PartBlock : char { picture = 'V', other_track = 'T', record = 'R' };

/// Looks at the start of a regular file, and goes back there.
bool starts_as_a_part(AVIOContext& bytes);

class PartWriter {
 public:
  /// `bytes` must outlive it. Errors call the file `name`.
  PartWriter(AVIOContext& bytes, const std::string& name, AVCodecID video_codec);

  void write(PartBlock kind, const AVPacket& packet);
  /// Until then, the file counts as unfinished.
  void finish(const PartRecord& record);

 private:
  void write_block(PartBlock kind, std::span<const std::uint8_t> head,
                   std::span<const std::uint8_t> rest = {});

  AVIOContext& bytes_;
  std::string action_;
  AVCodecID video_codec_;
};

class PartReader {
 public:
  /// Throws Error, naming the file, unless it is a finished part of a version that this one reads.
  explicit PartReader(const std::filesystem::path& path);

  [[nodiscard]] const PartRecord& record() const { return record_; }
  /// The next packet of that kind, passing over the others; null at the end. Throws Error for damage.
  PacketPtr read(PartBlock kind);

 private:
  PartRecord read_record();
  std::optional<std::vector<std::uint8_t>> read_block(PartBlock kind, std::int64_t end);
  [[noreturn]] void fail(std::string_view cause) const;

  std::string name_;
  LocalFile file_;
  AVIOContext& bytes_;
  std::int64_t record_at_ = 0;
  PartRecord record_;
};

}  // namespace framefuse::io
