#pragma once

#include <string>

#include "io/frame.hpp"
#include "kernels/orientation.hpp"

namespace framefuse::io {

struct Still {
  Frame frame;  ///< As stored; always has an image.
  Orientation orientation;
};

/// The first picture of a local file. Throws Error where it is missing or damaged.
Still read_still(const std::string& path, FrameMemory& memory);

}  // namespace framefuse::io
