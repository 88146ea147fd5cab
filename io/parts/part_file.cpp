#include "io/parts/part_file.hpp"

extern "C" {
#include <libavutil/adler32.h>
#include <libavutil/imgutils.h>
}

#include <fmt/format.h>

#include <algorithm>
#include <tuple>
#include <utility>

#include "framefuse/error.hpp"

namespace framefuse::io {
namespace {

using Bytes = std::vector<std::uint8_t>;

constexpr std::string_view opening = "framefuse part\n";
constexpr std::string_view closing = "whole\n";
constexpr unsigned version = 1;
constexpr std::int64_t first_block_at = opening.size() + 4;
constexpr std::int64_t footer_bytes = 8 + closing.size();
constexpr std::string_view damaged = "it is damaged. Run its shard again";

void write_text(AVIOContext& bytes, std::string_view text) {
  avio_write(&bytes, reinterpret_cast<const std::uint8_t*>(text.data()), static_cast<int>(text.size()));
}

bool reads(AVIOContext& bytes, std::string_view text) {
  return std::ranges::all_of(text, [&](char letter) { return avio_r8(&bytes) == letter; });
}

void append_number(Bytes& bytes, std::int64_t number) {
  for (int shift = 0; shift < 64; shift += 8) bytes.push_back(static_cast<std::uint8_t>(number >> shift));
}

/// Takes fields off the front of a block.
struct Fields {
  std::span<const std::uint8_t> left;

  std::span<const std::uint8_t> bytes(std::size_t count) {
    if (count > left.size()) throw Error(std::string(damaged));
    return std::exchange(left, left.subspan(count)).first(count);
  }
  std::int64_t number() {
    std::uint64_t value = 0;
    int shift = -8;
    for (const std::uint64_t byte : bytes(8)) value |= byte << (shift += 8);
    return static_cast<std::int64_t>(value);
  }
};

/// Y4M's packets are pointers to pictures. A part holds the samples.
Bytes samples_of(const AVPacket& wrapped, std::string_view action) {
  const auto& picture = *reinterpret_cast<const AVFrame*>(wrapped.data);
  const auto format = static_cast<AVPixelFormat>(picture.format);
  Bytes samples(check(av_image_get_buffer_size(format, picture.width, picture.height, 1), action));
  check(av_image_copy_to_buffer(samples.data(), static_cast<int>(samples.size()), picture.data,
                                picture.linesize, format, picture.width, picture.height, 1),
        action);
  return samples;
}

void wrap_samples(AVPacket& packet, const AVCodecParameters& video) {
  const auto format = static_cast<AVPixelFormat>(video.format);
  FramePtr picture = make_frame();
  picture->format = format;
  picture->width = video.width;
  picture->height = video.height;
  if (av_image_fill_arrays(picture->data, picture->linesize, packet.data, format, video.width, video.height,
                           1) != packet.size)
    throw Error(std::string(damaged));
  picture->buf[0] = std::exchange(packet.buf, nullptr);
  const auto release = [](void* frame, std::uint8_t*) {
    FramePtr::deleter_type()(static_cast<AVFrame*>(frame));
  };
  packet.data = reinterpret_cast<std::uint8_t*>(picture.get());
  packet.size = sizeof(AVFrame);
  packet.buf = allocated(av_buffer_create(packet.data, packet.size, release, picture.get(), 0));
  std::ignore = picture.release();
  packet.flags |= AV_PKT_FLAG_TRUSTED;
}

PacketPtr packet_of(Fields fields) {
  PacketPtr packet = make_packet();
  const PacketPtr facts = make_packet();
  facts->stream_index = static_cast<int>(fields.number());
  facts->flags = static_cast<int>(fields.number()) & ~AV_PKT_FLAG_TRUSTED;
  for (std::int64_t* time : {&facts->pts, &facts->dts, &facts->duration}) *time = fields.number();
  for (std::int64_t count = fields.number(); count > 0; --count) {
    const auto type = static_cast<AVPacketSideDataType>(fields.number());
    const auto data = fields.bytes(fields.number());
    std::ranges::copy(data, allocated(av_packet_new_side_data(facts.get(), type, data.size())));
  }
  constexpr std::string_view action = "a packet does not fit in memory";
  check(av_new_packet(packet.get(), static_cast<int>(fields.left.size())), action);
  std::ranges::copy(fields.left, packet->data);
  check(av_packet_copy_props(packet.get(), facts.get()), action);
  return packet;
}

}  // namespace

bool starts_as_a_part(AVIOContext& bytes) {
  if (bytes.seekable == 0 || avio_size(&bytes) < first_block_at) return false;
  const bool is_part = reads(bytes, opening);
  check(static_cast<int>(avio_seek(&bytes, 0, SEEK_SET)), "Cannot go back to the start of the input");
  return is_part;
}

PartWriter::PartWriter(AVIOContext& bytes, const std::string& name, AVCodecID video_codec)
    : bytes_(bytes), action_("Cannot write " + name), video_codec_(video_codec) {
  write_text(bytes_, opening);
  avio_wl32(&bytes_, version);
}

void PartWriter::write_block(PartBlock kind, std::span<const std::uint8_t> head,
                             std::span<const std::uint8_t> rest) {
  avio_w8(&bytes_, static_cast<int>(kind));
  avio_wl64(&bytes_, head.size() + rest.size());
  AVAdler sum = static_cast<AVAdler>(kind);
  for (const auto piece : {head, rest}) {
    if (piece.empty()) continue;
    avio_write(&bytes_, piece.data(), static_cast<int>(piece.size()));
    sum = av_adler32_update(sum, piece.data(), piece.size());
  }
  avio_wl32(&bytes_, sum);
  check(bytes_.error, action_);
}

void PartWriter::write(PartBlock kind, const AVPacket& packet) {
  Bytes head;
  for (const std::int64_t number :
       std::initializer_list<std::int64_t>{packet.stream_index, packet.flags, packet.pts, packet.dts,
                                           packet.duration, packet.side_data_elems})
    append_number(head, number);
  for (const AVPacketSideData& data : std::span(packet.side_data, packet.side_data_elems)) {
    append_number(head, data.type);
    append_number(head, static_cast<std::int64_t>(data.size));
    head.insert(head.end(), data.data, data.data + data.size);
  }
  if (kind == PartBlock::picture && video_codec_ == AV_CODEC_ID_WRAPPED_AVFRAME) {
    write_block(kind, head, samples_of(packet, action_));
  } else {
    write_block(kind, head, std::span(packet.data, packet.size));
  }
}

void PartWriter::finish(const PartRecord& record) {
  const std::int64_t position = avio_tell(&bytes_);
  write_block(PartBlock::record, pack(record));
  avio_wl64(&bytes_, position);
  write_text(bytes_, closing);
}

PartReader::PartReader(const std::filesystem::path& path)
    : name_('"' + path.string() + '"'),
      file_(path, LocalFile::Mode::read, name_, {}),
      bytes_(*file_.context()),
      record_(read_record()) {}

void PartReader::fail(std::string_view cause) const {
  if (bytes_.error != AVERROR_EOF) check(bytes_.error, "Cannot read " + name_);
  throw Error(fmt::format("Cannot join {}: {}.", name_, cause));
}

PartRecord PartReader::read_record() {
  if (bytes_.seekable == 0) fail("it is no regular file");
  const std::int64_t size = avio_size(&bytes_);
  const std::string_view unfinished = "it is unfinished or cut short. Run its shard again";
  if (!reads(bytes_, opening.substr(0, size))) fail("it is no part that `framefuse run --shard` wrote");
  if (size < first_block_at + footer_bytes) fail(unfinished);
  if (const unsigned found = avio_rl32(&bytes_); found != version)
    fail(fmt::format("it is a part of format {}, and this framefuse reads format {}", found, version));
  if (avio_seek(&bytes_, size - footer_bytes, SEEK_SET) < 0) fail(unfinished);
  record_at_ = static_cast<std::int64_t>(avio_rl64(&bytes_));
  if (!reads(bytes_, closing)) fail(unfinished);
  if (record_at_ < first_block_at || avio_seek(&bytes_, record_at_, SEEK_SET) < 0) fail(damaged);
  const std::optional<Bytes> block = read_block(PartBlock::record, size - footer_bytes);
  if (!block || avio_seek(&bytes_, first_block_at, SEEK_SET) < 0) fail(damaged);
  try {
    return unpack_record(*block);
  } catch (const Error& error) {
    fail(error.what());
  }
}

std::optional<Bytes> PartReader::read_block(PartBlock kind, std::int64_t end) {
  constexpr int sum_bytes = 4;
  while (avio_tell(&bytes_) < end) {
    const auto found = static_cast<PartBlock>(avio_r8(&bytes_));
    const auto size = static_cast<std::int64_t>(avio_rl64(&bytes_));
    if (size < 0 || size > std::min<std::int64_t>(end - avio_tell(&bytes_) - sum_bytes, INT_MAX))
      fail(damaged);
    if (found != kind) {
      const bool is_packet = found == PartBlock::picture || found == PartBlock::other_track;
      if (!is_packet || avio_skip(&bytes_, size + sum_bytes) < 0) fail(damaged);
      continue;
    }
    Bytes block(size);
    if (avio_read(&bytes_, block.data(), static_cast<int>(size)) != size ||
        avio_rl32(&bytes_) != av_adler32_update(static_cast<AVAdler>(kind), block.data(), block.size()))
      fail(damaged);
    return block;
  }
  return std::nullopt;
}

PacketPtr PartReader::read(PartBlock kind) {
  const std::optional<Bytes> block = read_block(kind, record_at_);
  if (!block) return nullptr;
  try {
    PacketPtr packet = packet_of({*block});
    const AVCodecParameters& video = *record_.media.video.parameters;
    if (kind == PartBlock::picture && video.codec_id == AV_CODEC_ID_WRAPPED_AVFRAME)
      wrap_samples(*packet, video);
    return packet;
  } catch (const Error& error) {
    fail(error.what());
  }
}

}  // namespace framefuse::io
