#pragma once

#include <stop_token>

#include "io/settings.hpp"
#include "io/video_source.hpp"

namespace framefuse::io {

/// Starts a V4L2 camera and waits for its first picture. Throws Error, as `read` does when the camera fails.
/// The first line of its description names the camera, and the second its mode.
std::unique_ptr<VideoSource> open_camera(const InputSettings& settings, FrameMemory& memory,
                                         std::stop_token stop);

}  // namespace framefuse::io
