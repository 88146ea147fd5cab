#include "io/snapshot.hpp"

#include <algorithm>

#include "io/encode/gpu_jpeg_encoder.hpp"
#include "io/encode/stoppable_encoder.hpp"
#include "io/jpeg.hpp"
#include "io/scaler.hpp"
#include "io/slot_frame.hpp"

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
  FramePtr picture = wrap(frame);
  EncoderPtr codec = make_jpeg_encoder(picture->width, picture->height);
  picture->format = codec->pix_fmt;
  picture->color_range = codec->color_range;
  picture->quality = codec->global_quality;
  std::unique_ptr<Encoder> encoder;
  if (gpu && GpuJpegEncoder::obstacle(*codec, *gpu).empty()) {
    encoder = std::make_unique<GpuJpegEncoder>(std::move(codec), make_jpeg_encoder(1, 1), gpu, 1);
  } else {
    check(avcodec_open2(codec.get(), nullptr, nullptr), "Cannot encode a JPEG picture");
    encoder = std::make_unique<StoppableEncoder>(std::move(codec), std::stop_token());
  }
  std::vector<PacketPtr> packets = encoder->encode(std::move(picture));
  if (packets.empty()) packets = encoder->drain();
  const AVPacket& packet = *packets.at(0);
  return {packet.data, packet.data + packet.size};
}

}  // namespace framefuse::io
