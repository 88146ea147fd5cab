#include "io/libav_versions.hpp"

extern "C" {
#include <libavutil/intreadwrite.h>
}

#include <algorithm>
#include <array>

#define FFMPEG_6_0 (LIBAVCODEC_VERSION_MAJOR >= 60)
#define FFMPEG_6_1 (LIBAVCODEC_VERSION_INT >= AV_VERSION_INT(60, 31, 100))
#define FFMPEG_7_0 (LIBAVCODEC_VERSION_MAJOR >= 61)
#define FFMPEG_7_1 (LIBAVCODEC_VERSION_INT >= AV_VERSION_INT(61, 19, 100))
#define FFMPEG_8_1 (LIBAVUTIL_VERSION_INT >= AV_VERSION_INT(60, 26, 100))

namespace framefuse::io {
namespace {

#if FFMPEG_7_1
template <typename T>
std::vector<T> supported(const AVCodec& encoder, AVCodecConfig what) {
  const void* values = nullptr;
  int count = 0;
  check(avcodec_get_supported_config(nullptr, &encoder, what, 0, &values, &count), "Cannot query an encoder");
  return {static_cast<const T*>(values), static_cast<const T*>(values) + count};
}
#else
template <typename T, typename IsEnd>
std::vector<T> terminated(const T* values, IsEnd is_end) {
  std::vector<T> list;
  for (; values != nullptr && !is_end(*values); ++values) list.push_back(*values);
  return list;
}
#endif

}  // namespace

std::vector<SideData> stream_side_data(const AVStream& stream) {
#if FFMPEG_6_1
  const std::span records(stream.codecpar->coded_side_data, stream.codecpar->nb_coded_side_data);
#else
  const std::span records(stream.side_data, stream.nb_side_data);
#endif
  std::vector<SideData> copies;
  for (const AVPacketSideData& data : records)
    copies.push_back({data.type, {data.data, data.data + data.size}});
  return copies;
}

void add_side_data(AVStream& stream, const SideData& data) {
#if FFMPEG_6_1
  AVCodecParameters& parameters = *stream.codecpar;
  std::uint8_t* bytes =
      allocated(av_packet_side_data_new(&parameters.coded_side_data, &parameters.nb_coded_side_data,
                                        data.type, data.bytes.size(), 0))
          ->data;
#else
  std::uint8_t* bytes = allocated(av_stream_new_side_data(&stream, data.type, data.bytes.size()));
#endif
  std::ranges::copy(data.bytes, bytes);
}

void add_side_data([[maybe_unused]] AVCodecContext& encoder, [[maybe_unused]] const AVFrameSideData& data) {
#if FFMPEG_7_0
  check(av_frame_side_data_clone(&encoder.decoded_side_data, &encoder.nb_decoded_side_data, &data,
                                 AV_FRAME_SIDE_DATA_FLAG_UNIQUE),
        "Cannot describe the video to its encoder");
#endif
}

std::span<const SideDataKind> lasting_side_data() {
  static constexpr std::array kinds {
    SideDataKind{AV_PKT_DATA_MASTERING_DISPLAY_METADATA, AV_FRAME_DATA_MASTERING_DISPLAY_METADATA},
        SideDataKind{AV_PKT_DATA_CONTENT_LIGHT_LEVEL, AV_FRAME_DATA_CONTENT_LIGHT_LEVEL},
        SideDataKind{AV_PKT_DATA_ICC_PROFILE, AV_FRAME_DATA_ICC_PROFILE},
        SideDataKind{AV_PKT_DATA_SPHERICAL, AV_FRAME_DATA_SPHERICAL},
        SideDataKind{AV_PKT_DATA_STEREO3D, AV_FRAME_DATA_STEREO3D},
#if FFMPEG_7_0
        SideDataKind{AV_PKT_DATA_AMBIENT_VIEWING_ENVIRONMENT, AV_FRAME_DATA_AMBIENT_VIEWING_ENVIRONMENT},
#endif
  };
  return kinds;
}

Crop container_crop([[maybe_unused]] const AVStream& stream) {
#if FFMPEG_7_1
  for (const SideData& data : stream_side_data(stream)) {
    if (data.type != AV_PKT_DATA_FRAME_CROPPING || data.bytes.size() < 16) continue;
    const std::uint8_t* sides = data.bytes.data();
    return {AV_RL32(sides), AV_RL32(sides + 4), AV_RL32(sides + 8), AV_RL32(sides + 12)};
  }
#endif
  return {};
}

bool is_tiled([[maybe_unused]] const AVFormatContext& input) {
#if FFMPEG_7_0
  return std::ranges::any_of(
      std::span(input.stream_groups, input.nb_stream_groups),
      [](const AVStreamGroup* group) { return group->type == AV_STREAM_GROUP_PARAMS_TILE_GRID; });
#else
  return false;
#endif
}

Scan scan_of(const AVFrame& frame) {
#if FFMPEG_6_1
  const bool interlaced = (frame.flags & AV_FRAME_FLAG_INTERLACED) != 0;
  const bool top_first = (frame.flags & AV_FRAME_FLAG_TOP_FIELD_FIRST) != 0;
#else
  const bool interlaced = frame.interlaced_frame != 0;
  const bool top_first = frame.top_field_first != 0;
#endif
  if (!interlaced) return Scan::progressive;
  return top_first ? Scan::top_first : Scan::bottom_first;
}

void set_scan(AVFrame& frame, Scan scan) {
#if FFMPEG_6_1
  frame.flags &= ~(AV_FRAME_FLAG_INTERLACED | AV_FRAME_FLAG_TOP_FIELD_FIRST);
  if (scan != Scan::progressive) frame.flags |= AV_FRAME_FLAG_INTERLACED;
  if (scan == Scan::top_first) frame.flags |= AV_FRAME_FLAG_TOP_FIELD_FIRST;
#else
  frame.interlaced_frame = scan != Scan::progressive ? 1 : 0;
  frame.top_field_first = scan == Scan::top_first ? 1 : 0;
#endif
}

#if FFMPEG_6_0
std::int64_t duration_of(const AVFrame& frame) { return frame.duration; }
void set_duration(AVFrame& frame, std::int64_t duration) { frame.duration = duration; }
void allow_threaded_allocation(AVCodecContext& /*decoder*/) {}
#else
std::int64_t duration_of(const AVFrame& frame) { return frame.pkt_duration; }
void set_duration(AVFrame& frame, std::int64_t duration) { frame.pkt_duration = duration; }
#pragma GCC diagnostic push
#pragma GCC diagnostic ignored "-Wdeprecated-declarations"
void allow_threaded_allocation(AVCodecContext& decoder) { decoder.thread_safe_callbacks = 1; }
#pragma GCC diagnostic pop
#endif

void free_encoder(AVCodecContext** encoder) {
  AVCodecContext* context = *encoder;
#if FFMPEG_6_0
  const bool unused = context->frame_num == 0;
#else
  const bool unused = context->frame_number == 0;
#endif
  if (unused && avcodec_is_open(context) != 0 && is_one_of(context->codec->name, "libsvtav1")) {
    const FramePtr picture = make_heap_frame(context->pix_fmt, context->width, context->height);
    std::fill_n(picture->buf[0]->data, picture->buf[0]->size, 0);
    picture->pts = 0;
    const PacketPtr discarded = make_packet();
    int result = avcodec_send_frame(context, picture.get());
    if (result >= 0) result = avcodec_send_frame(context, nullptr);
    while (result >= 0) result = avcodec_receive_packet(context, discarded.get());
  }
  avcodec_free_context(encoder);
}

bool matroska_keeps_rotation() { return FFMPEG_6_1; }

bool is_tagged_premultiplied([[maybe_unused]] const AVFrame& frame) {
#if FFMPEG_8_1
  return frame.alpha_mode == AVALPHA_MODE_PREMULTIPLIED;
#else
  return false;
#endif
}

bool has_exif(const AVFrame& frame) {
#if FFMPEG_8_1
  if (av_frame_get_side_data(&frame, AV_FRAME_DATA_EXIF) != nullptr) return true;
#endif
  return av_dict_count(frame.metadata) > 0;
}

#if FFMPEG_7_1
std::vector<AVPixelFormat> pixel_formats_of(const AVCodec& encoder) {
  return supported<AVPixelFormat>(encoder, AV_CODEC_CONFIG_PIX_FORMAT);
}
std::vector<AVRational> frame_rates_of(const AVCodec& encoder) {
  return supported<AVRational>(encoder, AV_CODEC_CONFIG_FRAME_RATE);
}
std::vector<AVSampleFormat> sample_formats_of(const AVCodec& encoder) {
  return supported<AVSampleFormat>(encoder, AV_CODEC_CONFIG_SAMPLE_FORMAT);
}
std::vector<int> sample_rates_of(const AVCodec& encoder) {
  return supported<int>(encoder, AV_CODEC_CONFIG_SAMPLE_RATE);
}
#else
std::vector<AVPixelFormat> pixel_formats_of(const AVCodec& encoder) {
  return terminated(encoder.pix_fmts, [](AVPixelFormat format) { return format == AV_PIX_FMT_NONE; });
}
std::vector<AVRational> frame_rates_of(const AVCodec& encoder) {
  return terminated(encoder.supported_framerates, [](AVRational rate) { return rate.num == 0; });
}
std::vector<AVSampleFormat> sample_formats_of(const AVCodec& encoder) {
  return terminated(encoder.sample_fmts, [](AVSampleFormat format) { return format == AV_SAMPLE_FMT_NONE; });
}
std::vector<int> sample_rates_of(const AVCodec& encoder) {
  return terminated(encoder.supported_samplerates, [](int rate) { return rate == 0; });
}
#endif

}  // namespace framefuse::io
