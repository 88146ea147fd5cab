#include "io/decode/nvdec.hpp"

#include <fmt/format.h>

#include "io/decode/video_decoder.hpp"
#include "io/slot_frame.hpp"

namespace framefuse::io {
namespace {

std::string format_obstacle(AVCodecID codec, int format, int width, int height) {
  if (width % 2 != 0 || height % 2 != 0) return "its pictures of an odd size are not exact";
  const bool fits = format == AV_PIX_FMT_YUV420P || format == AV_PIX_FMT_YUVJ420P ||
                    (format == AV_PIX_FMT_YUV420P10 && codec != AV_CODEC_ID_H264);
  const char* name = av_get_pix_fmt_name(static_cast<AVPixelFormat>(format));
  return fits ? ""
              : fmt::format("it is not used for {} in {}", avcodec_get_name(codec),
                            name != nullptr ? name : "this format");
}

}  // namespace

std::string nvdec_obstacle(const AVStream& stream) {
  const AVCodecParameters& video = *stream.codecpar;
  const char* codec = avcodec_get_name(video.codec_id);
  if (!is_one_of(codec, "h264,hevc,vp9")) return fmt::format("it is not used for {}", codec);
  if (declares_webm_alpha(stream)) return "it does not read alpha";
  const char* profile = avcodec_profile_name(video.codec_id, video.profile);
  // It would decode the other profiles, such as lossless H.264, without their tools.
  if (profile == nullptr ||
      !is_one_of(profile, "Constrained Baseline,Baseline,Main,High,Main 10,Profile 0,Profile 2"))
    return fmt::format("it is not used for this profile of {}", codec);
  return format_obstacle(video.codec_id, video.format, video.width, video.height);
}

Nvdec::Nvdec(AVCodecContext& decoder, std::shared_ptr<Gpu> gpu)
    : gpu_(std::move(gpu)), lane_(gpu_->take_lane()) {
  decoder.hw_device_ctx = make_cuda_device(lane_).release();
  decoder.thread_count = 1;  // Frame threads would only hold more surfaces.
}

AVPixelFormat Nvdec::choose_format(AVCodecContext& decoder, const AVPixelFormat* offered) {
  refusal_ = format_obstacle(decoder.codec_id, decoder.sw_pix_fmt, decoder.width, decoder.height);
  for (; *offered != AV_PIX_FMT_NONE; ++offered) {
    if (*offered == AV_PIX_FMT_CUDA && refusal_.empty()) return *offered;
  }
  if (refusal_.empty()) refusal_ = take_complaints().error;
  if (refusal_.empty()) refusal_ = "this FFmpeg is built without it";
  return decoder.sw_pix_fmt;
}

FramePtr Nvdec::take(const AVFrame& surface) {
  const Image from = cuda_image_of(surface);
  FramePtr picture = slot_frame_like(
      surface, from.type.format->depth == 8 ? AV_PIX_FMT_YUV420P : AV_PIX_FMT_YUV420P10, *gpu_);
  lane_->copy(from, image_of(*picture));
  // libavcodec leaves the crop on the left and the top of a surface undone.
  check(av_frame_apply_cropping(picture.get(), AV_FRAME_CROP_UNALIGNED), "Cannot crop a picture");
  return picture;
}

}  // namespace framefuse::io
