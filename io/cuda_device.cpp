#include "io/cuda_device.hpp"

// With these, libav's header does without CUDA's.
#define CUDA_VERSION
using CUcontext = CUctx_st*;
using CUstream = CUstream_st*;

extern "C" {
#include <libavutil/hwcontext.h>
#include <libavutil/hwcontext_cuda.h>
}

#include "framefuse/error.hpp"
#include "io/pixel_format.hpp"

namespace framefuse::io {

BufferPtr make_cuda_device(std::shared_ptr<GpuLane> lane) {
  using Owner = std::shared_ptr<GpuLane>;
  BufferPtr reference(av_hwdevice_ctx_alloc(AV_HWDEVICE_TYPE_CUDA));
  if (!reference) throw Error("this FFmpeg is built without CUDA");
  auto& device = *reinterpret_cast<AVHWDeviceContext*>(reference->data);
  auto& cuda = *static_cast<AVCUDADeviceContext*>(device.hwctx);
  cuda.cuda_ctx = lane->context();
  cuda.stream = lane->stream();
  device.user_opaque = std::make_unique<Owner>(std::move(lane)).release();
  device.free = [](AVHWDeviceContext* ended) {
    std::default_delete<Owner>()(static_cast<Owner*>(ended->user_opaque));
  };
  check(av_hwdevice_ctx_init(reference.get()), "FFmpeg cannot use the GPU");
  return reference;
}

Image cuda_image_of(const AVFrame& frame) {
  const AVPixelFormat format =
      reinterpret_cast<const AVHWFramesContext*>(frame.hw_frames_ctx->data)->sw_format;
  Image image{{frame.width, frame.height, kernel_format(format), {}}, {}, false, Memory::device};
  check_image_type(image.type);
  for (int plane = 0; plane < image.type.format->plane_count(); ++plane)
    image.planes.at(plane) = {frame.data[plane], frame.linesize[plane]};
  return image;
}

}  // namespace framefuse::io
