#include "io/codecs.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include "io/encode/encoder_options.hpp"
#include "io/pixel_format.hpp"

namespace framefuse::io {
namespace {

constexpr const char* common_codecs = "h264,hevc,av1,vp8,vp9,mpeg2video,mpeg4,prores,ffv1,mjpeg,png,gif,webp";
constexpr const char* common_encoders =
    "libx264,libopenh264,libx265,libvpx,libvpx-vp9,libaom-av1,libsvtav1,mpeg2video,mpeg4,prores_ks,ffv1,"
    "mjpeg,png,gif,libwebp,h264_nvenc,hevc_nvenc,av1_nvenc";

/// Returns 0 or a libav error.
int try_encoder(const AVCodec& codec) {
  const EncoderPtr encoder(make_codec(&codec).release());
  encoder->width = encoder->height = 256;
  encoder->time_base = {1, 25};
  encoder->framerate = {25, 1};
  encoder->color_range = codec.id == AV_CODEC_ID_MJPEG ? AVCOL_RANGE_JPEG : AVCOL_RANGE_UNSPECIFIED;
  encoder->pix_fmt = closest_format(pixel_formats_of(codec), traits_of(AV_PIX_FMT_YUV420P));
  set_encoder_options(*encoder, {}, {});
  take_complaints();
  return avcodec_open2(encoder.get(), &codec, nullptr);
}

}  // namespace

std::vector<std::string> describe_codecs() {
  capture_libav_log();
  std::vector<std::string> decoders;
  std::vector<std::string> encoders;
  std::vector<std::string> failures;
  void* cursor = nullptr;
  while (const AVCodec* codec = av_codec_iterate(&cursor)) {
    if (av_codec_is_decoder(codec) != 0) {
      if (is_one_of(avcodec_get_name(codec->id), common_codecs) && avcodec_find_decoder(codec->id) == codec &&
          avcodec_open2(make_codec(codec).get(), codec, nullptr) >= 0) {
        decoders.emplace_back(avcodec_get_name(codec->id));
      }
    } else if (is_one_of(codec->name, common_encoders)) {
      if (const int result = try_encoder(*codec); result >= 0) {
        encoders.emplace_back(codec->name);
      } else {
        failures.push_back(fmt::format("{} does not open: {}", codec->name, error_text(result)));
      }
    }
  }
  std::vector<std::string> lines{fmt::format("FFmpeg {}", av_version_info()),
                                 fmt::format("decoders: {}", fmt::join(decoders, " ")),
                                 fmt::format("encoders: {}", fmt::join(encoders, " "))};
  lines.insert(lines.end(), failures.begin(), failures.end());
  return lines;
}

}  // namespace framefuse::io
