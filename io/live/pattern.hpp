#pragma once

#include "io/settings.hpp"
#include "io/video_source.hpp"

namespace framefuse::io {

/// Colour bars above a moving ramp, without end and as fast as they are read. Throws ConfigError.
std::unique_ptr<VideoSource> open_pattern(const InputSettings& settings, FrameMemory& memory);

}  // namespace framefuse::io
