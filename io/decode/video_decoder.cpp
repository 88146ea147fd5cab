#include "io/decode/video_decoder.hpp"

#include <fmt/format.h>

#include "framefuse/error.hpp"
#include "io/decode/demuxer.hpp"
#include "io/pixel_format.hpp"
#include "io/slot_frame.hpp"

namespace framefuse::io {
namespace {

const AVCodec& find_decoder(const AVStream& stream) {
  const AVCodecID id = stream.codecpar->codec_id;
  const AVCodec* decoder = nullptr;
  // Only libvpx reads the alpha that WebM keeps beside the picture.
  if (declares_webm_alpha(stream)) {
    if (id == AV_CODEC_ID_VP9) decoder = avcodec_find_decoder_by_name("libvpx-vp9");
    if (id == AV_CODEC_ID_VP8) decoder = avcodec_find_decoder_by_name("libvpx");
  }
  if (decoder == nullptr) decoder = avcodec_find_decoder(id);
  if (decoder == nullptr)
    throw Error(fmt::format("This FFmpeg cannot decode {} video.", avcodec_get_name(id)));
  return *decoder;
}

}  // namespace

bool declares_webm_alpha(const AVStream& stream) {
  return Dictionary(stream.metadata).get("alpha_mode") == "1";
}

VideoDecoder::VideoDecoder(const AVStream& stream, const Setup& setup, FrameMemory& memory)
    : memory_(memory), crop_(container_crop(stream)) {
  const AVCodec& decoder = find_decoder(stream);
  const std::string action = fmt::format("Cannot start the {} decoder", decoder.name);
  context_ = make_codec(&decoder);
  check(avcodec_parameters_to_context(context_.get(), stream.codecpar), action);
  context_->pkt_timebase = stream.time_base;
  context_->thread_count = setup.threads;
  // A picture that nvJPEG refuses must not wait in a thread while the next one overtakes it.
  if (setup.low_delay || setup.gpu) context_->thread_type = FF_THREAD_SLICE;
  // It then allows for all the reordering that the stream's level does.
  if (setup.starts_midway && decoder.id == AV_CODEC_ID_H264)
    context_->strict_std_compliance = FF_COMPLIANCE_STRICT;
  if (setup.gpu && decoder.id == AV_CODEC_ID_MJPEG) {
    gpu_jpeg_.emplace(stream, setup.gpu);
  } else if (setup.gpu) {
    nvdec_.emplace(*context_, setup.gpu);
    context_->get_format = [](AVCodecContext* context, const AVPixelFormat* offered) {
      return static_cast<VideoDecoder*>(context->opaque)->nvdec_.value().choose_format(*context, offered);
    };
  }
  context_->flags |= AV_CODEC_FLAG_UNALIGNED;  // Crops on the left exactly.
  context_->opaque = this;
  context_->get_buffer2 = allocate;
  allow_threaded_allocation(*context_);
  listen_to_codecs(hear);
  check(avcodec_open2(context_.get(), &decoder, nullptr), action);
}

int VideoDecoder::allocate(AVCodecContext* context, AVFrame* frame, int flags) noexcept {
  VideoDecoder& self = *static_cast<VideoDecoder*>(context->opaque);
  try {
    check_picture_size(context->width, context->height);
    if ((context->codec->capabilities & AV_CODEC_CAP_DR1) == 0 ||
        kernel_format(static_cast<AVPixelFormat>(frame->format)) == nullptr) {
      return avcodec_default_get_buffer2(context, frame, flags);
    }
    int width = frame->width;
    int height = frame->height;
    std::array<int, AV_NUM_DATA_POINTERS> pitch_multiples{};
    avcodec_align_dimensions2(context, &width, &height, pitch_multiples.data());
    allocate_in_slot(*frame, width, height, self.memory_);
    return 0;
  } catch (...) {
    const std::scoped_lock lock(self.allocation_mutex_);
    self.allocation_error_ = std::current_exception();
    return AVERROR(ENOMEM);
  }
}

void VideoDecoder::hear(const AVCodecContext& codec, std::string_view line) {
  if (codec.get_buffer2 != allocate) return;
  // JPEG's decoder never flags a half-drawn picture, and with frame threads H.264's flag may come too late.
  if (line.starts_with("concealing ") || (codec.codec_id == AV_CODEC_ID_MJPEG &&
                                          (line.starts_with("overread") || line.starts_with("error y=")))) {
    ++static_cast<VideoDecoder*>(codec.opaque)->logged_damage_;
  }
}

void VideoDecoder::note_failure(int code) {
  if (code == AVERROR(ENOMEM)) {
    const std::scoped_lock lock(allocation_mutex_);
    if (!allocation_error_) check(code, "Cannot decode the video");
  }
  // A fault of the GPU is no damage in the input, and must not pass for it.
  if (context_->pix_fmt == AV_PIX_FMT_CUDA && (code == AVERROR_EXTERNAL || code == AVERROR_UNKNOWN))
    check(code, "NVDEC failed (input.decoder = cpu does without it)");
  last_failure_ = error_text(code);
  ++damaged_;
}

void VideoDecoder::send(const AVPacket* packet) {
  if (packet != nullptr && packet->size == 0) return;  // Marks a repeated frame; to a decoder, the end.
  if (draining_) {
    ended_ = true;
    return;
  }
  draining_ = packet == nullptr;
  logged_before_packet_ = logged_damage_;
  take_complaints();
  if (gpu_jpeg_ && packet != nullptr && (packet->flags & AV_PKT_FLAG_DISCARD) == 0) {
    jpeg_ = gpu_jpeg_->decode(*packet);
    if (jpeg_) return;
    jpeg_refused_ = true;
  }
  const int result = avcodec_send_packet(context_.get(), packet);
  if (result < 0) note_failure(result);
}

void VideoDecoder::restart() {
  avcodec_flush_buffers(context_.get());
  draining_ = ended_ = false;
}

FramePtr VideoDecoder::cropped(FramePtr picture) const {
  picture->crop_top = crop_.top;
  picture->crop_bottom = crop_.bottom;
  picture->crop_left = crop_.left;
  picture->crop_right = crop_.right;
  check(av_frame_apply_cropping(picture.get(), AV_FRAME_CROP_UNALIGNED), "Cannot crop as the container says");
  return picture;
}

FramePtr VideoDecoder::receive() {
  if (jpeg_) return cropped(std::move(jpeg_));
  constexpr int most_failures_in_a_row = 256;
  FramePtr frame = make_frame();
  for (int failures = 0; failures < most_failures_in_a_row; ++failures) {
    const int result = avcodec_receive_frame(context_.get(), frame.get());
    {
      // Whatever the result: some decoders carry on without the picture.
      const std::scoped_lock lock(allocation_mutex_);
      if (allocation_error_) std::rethrow_exception(allocation_error_);
    }
    if (result == AVERROR_EOF) ended_ = true;
    if (result == AVERROR_EOF || result == AVERROR(EAGAIN)) break;
    if (result < 0) {
      note_failure(result);
      continue;
    }
    if (frame->decode_error_flags != 0 || (frame->flags & AV_FRAME_FLAG_CORRUPT) != 0) ++damaged_;
    if (skips_damage_ && logged_damage_ > logged_before_packet_) continue;
    check_picture_size(frame->width, frame->height);
    return cropped(nvdec_ && frame->format == AV_PIX_FMT_CUDA ? nvdec_->take(*frame) : std::move(frame));
  }
  return nullptr;
}

std::string VideoDecoder::refusal() const {
  if (jpeg_refused_) return "nvJPEG takes only whole baseline pictures of the common layouts";
  return nvdec_ && !nvdec_->refusal().empty() ? "NVDEC: " + nvdec_->refusal() : "";
}

std::string VideoDecoder::describe() const {
  if ((!nvdec_ && !gpu_jpeg_) || !refusal().empty()) return describe_codec(*context_);
  return fmt::format("{} on {}", context_->codec->name, nvdec_ ? "NVDEC" : "nvJPEG");
}

std::string describe_codec(const AVCodecContext& context) {
  if (context.active_thread_type == 0) return context.codec->name;
  return fmt::format("{}, {} {} threads", context.codec->name, context.thread_count,
                     context.active_thread_type == FF_THREAD_FRAME ? "frame" : "slice");
}

}  // namespace framefuse::io
