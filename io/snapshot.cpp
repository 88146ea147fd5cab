#include "io/snapshot.hpp"

#include <algorithm>

#include "io/scaler.hpp"
#include "io/slot_frame.hpp"

namespace framefuse::io {

Frame shrink(const Frame& frame, int side, FrameMemory& memory) {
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

std::string encode_jpeg(const Frame& frame) {
  constexpr std::string_view action = "Cannot encode a JPEG picture";
  constexpr int quantiser = 3;
  const FramePtr picture = wrap(frame);
  const CodecPtr codec = make_codec(avcodec_find_encoder(AV_CODEC_ID_MJPEG));
  codec->width = picture->width;
  codec->height = picture->height;
  picture->format = codec->pix_fmt = AV_PIX_FMT_YUVJ420P;
  picture->color_range = codec->color_range = AVCOL_RANGE_JPEG;
  picture->quality = codec->global_quality = quantiser * FF_QP2LAMBDA;
  codec->flags |= AV_CODEC_FLAG_QSCALE;
  codec->time_base = {1, 25};
  Dictionary options;
  options.set("huffman",
              "default");  // Optimal tables take a second pass, to save bytes that cost nothing here.
  check(avcodec_open2(codec.get(), nullptr, options.address()), action);
  check(avcodec_send_frame(codec.get(), picture.get()), action);
  check(avcodec_send_frame(codec.get(), nullptr), action);
  const PacketPtr packet = make_packet();
  check(avcodec_receive_packet(codec.get(), packet.get()), action);
  return {packet->data, packet->data + packet->size};
}

}  // namespace framefuse::io
