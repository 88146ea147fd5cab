#include "io/encode/gpu_jpeg_encoder.hpp"

#include <algorithm>

#include "framefuse/error.hpp"
#include "io/jpeg.hpp"
#include "io/slot_frame.hpp"

namespace framefuse::io {
namespace {

constexpr std::string_view action = "Cannot encode a JPEG picture";

/// `file`, with the metadata of `model` in place of its own.
PacketPtr with_metadata_of(std::span<const std::uint8_t> model, std::span<const std::uint8_t> file) {
  const std::vector<JpegSegment> header = jpeg_header(file);
  if (header.empty()) throw Error("nvJPEG has written no JPEG file.");
  std::vector<std::span<const std::uint8_t>> parts{file.first(2)};
  for (const JpegSegment& segment : jpeg_header(model)) {
    if (segment.is_metadata()) parts.push_back(segment.bytes);
  }
  for (const JpegSegment& segment : header) {
    if (!segment.is_metadata()) parts.push_back(segment.bytes);
  }
  parts.emplace_back(header.back().bytes.end(), file.end());

  std::size_t size = 0;
  for (const auto& part : parts) size += part.size();
  PacketPtr packet = make_packet();
  check(av_new_packet(packet.get(), static_cast<int>(size)), action);
  std::uint8_t* next = packet->data;
  for (const auto& part : parts) next = std::ranges::copy(part, next).out;
  return packet;
}

}  // namespace

std::string GpuJpegEncoder::obstacle(const AVCodecContext& settings, Gpu& gpu) {
  if ((settings.flags & AV_CODEC_FLAG_QSCALE) == 0) return "nvJPEG takes a fixed q, not a bit rate";
  if (settings.trellis != 0) return "nvJPEG has no trellis";
  return gpu.jpeg_obstacle();
}

GpuJpegEncoder::GpuJpegEncoder(EncoderPtr settings, EncoderPtr model, std::shared_ptr<Gpu> gpu, int at_once)
    : settings_(std::move(settings)),
      model_encoder_(std::move(model)),
      gpu_(std::move(gpu)),
      at_once_(at_once) {
  std::int64_t huffman = 0;
  check(av_opt_get_int(settings_->priv_data, "huffman", 0, &huffman), action);
  optimal_tables_ = huffman != 0;
}

PacketPtr GpuJpegEncoder::encode_now(const AVFrame& picture) const {
  const FramePtr uploaded =
      memory_of(picture) == Memory::host ? copy_to(*gpu_, picture, *gpu_->take_lane()) : nullptr;
  PacketPtr packet = with_metadata_of(
      model_, gpu_->encode_jpeg(image_of(uploaded ? *uploaded : picture), model_, optimal_tables_));
  packet->pts = packet->dts = picture.pts;
  packet->flags = AV_PKT_FLAG_KEY;
  return packet;
}

std::vector<PacketPtr> GpuJpegEncoder::encode(FramePtr picture) {
  if (model_.empty()) model_ = encode_blank_jpeg(*model_encoder_, *picture);
  running_.push_back(std::async(at_once_ > 1 ? std::launch::async : std::launch::deferred,
                                [this, picture = std::move(picture)] { return encode_now(*picture); }));
  return collect(at_once_ - 1);
}

std::vector<PacketPtr> GpuJpegEncoder::collect(std::size_t left_running) {
  std::vector<PacketPtr> packets;
  while (running_.size() > left_running) {
    std::future<PacketPtr> first = std::move(running_.front());
    running_.pop_front();
    packets.push_back(first.get());
  }
  return packets;
}

}  // namespace framefuse::io
