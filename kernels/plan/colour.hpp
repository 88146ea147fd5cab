#pragma once

#include "framefuse/image.hpp"
#include "kernels/plan/op.hpp"

namespace framefuse {

// Filters see Y, R, G, B and alpha from 0 to 1, and U and V from -0.5 to 0.5.

Matrix rgb_to_yuv(ColourMatrix matrix);
Matrix yuv_to_rgb(ColourMatrix matrix);

/// From loaded samples to what filters see. Channels that the format lacks become gray and opaque.
Matrix unpack_range(const ImageType& type);
/// The reverse, for the channels that the format has.
Matrix pack_range(const ImageType& type);

bool is_limited_range(const ImageType& type);
/// The largest code value; float counts as 16 bits.
int largest_code(const PixelFormat& format);
/// The code values from black to white, less one.
int luma_steps(const ImageType& type);

}  // namespace framefuse
