#pragma once

#include <string>

#include "io/gpu.hpp"

namespace framefuse::io {

/// A progressive copy of `frame` that fits a square of `side`, in the same colours; or `frame`, if that fits.
/// It lies in host memory; `gpu` is needed for a frame that does not.
Frame shrink(Frame frame, int side, FrameMemory& memory, Gpu* gpu);

/// A blank frame of the type that `encode_jpeg` takes.
Frame make_jpeg_frame(int width, int height, FrameMemory& memory);
/// By nvJPEG, where `gpu` is not null.
std::string encode_jpeg(const Frame& frame, const std::shared_ptr<Gpu>& gpu);

}  // namespace framefuse::io
