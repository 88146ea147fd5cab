#pragma once

#include "framefuse/image.hpp"

namespace framefuse {

/// Paints what the outputs show while there is no signal: a struck-out camera on dark gray.
void paint_placeholder(const Image& target);

}  // namespace framefuse
