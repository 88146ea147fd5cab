#include "io/encode/cuda_frame_encoder.hpp"

extern "C" {
#include <libavutil/hwcontext.h>
}

#include "io/slot_frame.hpp"

namespace framefuse::io {
namespace {
constexpr std::string_view action = "Cannot give the encoder frames on the GPU";
}

void take_cuda_frames(AVCodecContext& encoder, Gpu& gpu) {
  // libav's GPU frames round the size of chroma down.
  if (!is_one_of(av_get_pix_fmt_name(encoder.pix_fmt), "yuv420p,nv12,p010le,yuv444p,yuv444p16le") ||
      encoder.width % 2 != 0 || encoder.height % 2 != 0)
    return;
  const BufferPtr device = make_cuda_device(gpu.take_lane());
  BufferPtr pool(allocated(av_hwframe_ctx_alloc(device.get())));
  auto& frames = *reinterpret_cast<AVHWFramesContext*>(pool->data);
  frames.format = AV_PIX_FMT_CUDA;
  frames.sw_format = encoder.pix_fmt;
  frames.width = encoder.width;
  frames.height = encoder.height;
  check(av_hwframe_ctx_init(pool.get()), action);
  encoder.sw_pix_fmt = encoder.pix_fmt;
  encoder.pix_fmt = AV_PIX_FMT_CUDA;
  encoder.hw_frames_ctx = pool.release();
}

std::vector<PacketPtr> CudaFrameEncoder::encode(FramePtr picture) {
  FramePtr surface = make_frame();
  check(av_hwframe_get_buffer(context().hw_frames_ctx, surface.get(), 0), action);
  check(av_frame_copy_props(surface.get(), picture.get()), action);
  lane_->copy(image_of(*picture), cuda_image_of(*surface));
  return encoder_->encode(std::move(surface));
}

}  // namespace framefuse::io
