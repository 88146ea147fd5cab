#pragma once

#include "io/media.hpp"
#include "kernels/orientation.hpp"

namespace framefuse::io {

/// Whether cover art shows `picture`, as stored or upright. Cameras keep their thumbnail of the first
/// picture in the same place as cover art, and nothing but its content tells them apart.
bool is_thumbnail_of(const Track& cover, const AVFrame& picture, Orientation orientation);

}  // namespace framefuse::io
