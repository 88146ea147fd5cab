#include "io/snapshot.hpp"

#include <algorithm>

#include "io/gpu_jpeg_encoder.hpp"
#include "io/scaler.hpp"
#include "io/slot_frame.hpp"
#include "io/stoppable_encoder.hpp"

namespace framefuse::io {

Frame shrink(Frame frame, int side, FrameMemory& memory, Gpu* gpu) {
  if (frame.image.value().memory == Memory::device) frame = copy_to(memory, frame, *gpu->take_lane());
  ImageType type = frame.image->type;
  const int longest = std::max(type.width, type.height);
  if (longest <= side) return frame;
  type.width = std::max(1, type.width * side / longest);
  type.height = std::max(1, type.height * side / longest);
  // libswscale reads formats that it cannot write.
  const ColourModel model = type.format->model;
  type.format = find_pixel_format(model == ColourModel::rgb    ? "gbrp"
                                  : model == ColourModel::gray ? "gray"
                                                               : "yuv420p");
  const FramePtr small = make_slot_frame(type, memory);
  Scaler().convert(*wrap(frame), type.colour, *small, type.colour);
  return view_of(*small, type);
}

Frame make_jpeg_frame(int width, int height, FrameMemory& memory) {
  const ImageType type{
      width, height, find_pixel_format("yuv420p"), {ColourMatrix::bt601, true, ChromaPosition::center}};
  return view_of(*make_slot_frame(type, memory), type);
}

std::string encode_jpeg(const Frame& frame, const std::shared_ptr<Gpu>& gpu) {
  constexpr std::string_view action = "Cannot encode a JPEG picture";
  constexpr int quantiser = 3;
  FramePtr picture = wrap(frame);
  picture->format = AV_PIX_FMT_YUVJ420P;
  picture->color_range = AVCOL_RANGE_JPEG;
  picture->quality = quantiser * FF_QP2LAMBDA;
  const auto configure = [&] {
    EncoderPtr codec(make_codec(avcodec_find_encoder(AV_CODEC_ID_MJPEG)).release());
    codec->width = picture->width;
    codec->height = picture->height;
    codec->pix_fmt = AV_PIX_FMT_YUVJ420P;
    codec->color_range = picture->color_range;
    codec->global_quality = picture->quality;
    codec->flags |= AV_CODEC_FLAG_QSCALE;
    codec->time_base = {1, 25};
    // Optimal tables take a second pass, to save bytes that cost nothing here.
    check(av_opt_set(codec->priv_data, "huffman", "default", 0), action);
    return codec;
  };
  EncoderPtr codec = configure();
  std::unique_ptr<Encoder> encoder;
  if (gpu && GpuJpegEncoder::obstacle(*codec, *gpu).empty()) {
    encoder = std::make_unique<GpuJpegEncoder>(std::move(codec), configure(), gpu, 1);
  } else {
    check(avcodec_open2(codec.get(), nullptr, nullptr), action);
    encoder = std::make_unique<StoppableEncoder>(std::move(codec), std::stop_token());
  }
  std::vector<PacketPtr> packets = encoder->encode(std::move(picture));
  if (packets.empty()) packets = encoder->drain();
  const AVPacket& packet = *packets.at(0);
  return {packet.data, packet.data + packet.size};
}

}  // namespace framefuse::io
