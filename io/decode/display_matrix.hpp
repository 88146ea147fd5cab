#pragma once

#include <optional>

#include "io/media.hpp"
#include "kernels/orientation.hpp"

namespace framefuse::io {

/// How a video is turned for display: by its pixels, or else by a matrix that the output keeps.
struct Turn {
  Orientation orientation;
  std::optional<SideData> kept_matrix;
};

/// From the container's or the picture's display matrix, or from EXIF.
Turn find_turn(const Track& video, const AVFrame& first, bool interlaced);

}  // namespace framefuse::io
