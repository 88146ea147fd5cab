#pragma once

#include <string>

#include "io/frame.hpp"

namespace framefuse::io {

/// A progressive copy of `frame` that fits a square of `side`, in the same colours; or `frame`, if that fits.
Frame shrink(const Frame& frame, int side, FrameMemory& memory);

/// A blank frame of the type that `encode_jpeg` takes.
Frame make_jpeg_frame(int width, int height, FrameMemory& memory);
std::string encode_jpeg(const Frame& frame);

}  // namespace framefuse::io
