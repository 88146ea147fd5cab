#pragma once

#include "io/gpu.hpp"
#include "io/libav.hpp"

namespace framefuse::io {

using BufferPtr = LibavPtr<AVBufferRef, av_buffer_unref>;

/// libav's handle of a GPU, through which its codecs work on the context and the stream of `lane`. It keeps
/// the lane. Throws Error where this FFmpeg has no CUDA.
BufferPtr make_cuda_device(std::shared_ptr<GpuLane> lane);

/// The layout of a frame in libav's own GPU memory.
Image cuda_image_of(const AVFrame& frame);

}  // namespace framefuse::io
