#include "io/jpeg.hpp"

#include <algorithm>

namespace framefuse::io {
namespace {
constexpr std::string_view action = "Cannot encode a JPEG picture";
}

std::vector<JpegSegment> jpeg_header(std::span<const std::uint8_t> file) {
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

EncoderPtr make_jpeg_encoder(int width, int height) {
  constexpr int quantiser = 3;
  EncoderPtr encoder(make_codec(avcodec_find_encoder(AV_CODEC_ID_MJPEG)).release());
  encoder->width = width;
  encoder->height = height;
  encoder->pix_fmt = AV_PIX_FMT_YUVJ420P;
  encoder->color_range = AVCOL_RANGE_JPEG;
  encoder->global_quality = quantiser * FF_QP2LAMBDA;
  encoder->flags |= AV_CODEC_FLAG_QSCALE;
  encoder->time_base = {1, 25};
  check(av_opt_set(encoder->priv_data, "huffman", "default", 0), action);
  return encoder;
}

std::vector<std::uint8_t> encode_blank_jpeg(AVCodecContext& encoder, const AVFrame& picture) {
  constexpr int block = 16;
  encoder.width = encoder.height = block;
  encoder.thread_count = 1;
  // nvJPEG wants a quantisation table for chroma too.
  check(av_opt_set_int(encoder.priv_data, "force_duplicated_matrix", 1, 0), action);
  check(avcodec_open2(&encoder, nullptr, nullptr), action);
  const FramePtr blank = make_heap_frame(encoder.pix_fmt, block, block);
  check(av_frame_copy_props(blank.get(), &picture), action);
  std::fill_n(blank->buf[0]->data, blank->buf[0]->size, 0);
  check(avcodec_send_frame(&encoder, blank.get()), action);
  check(avcodec_send_frame(&encoder, nullptr), action);
  const PacketPtr packet = make_packet();
  check(avcodec_receive_packet(&encoder, packet.get()), action);
  return {packet->data, packet->data + packet->size};
}

}  // namespace framefuse::io
