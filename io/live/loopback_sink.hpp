#pragma once

#include "io/live/live_sink.hpp"

namespace framefuse::io {

/// A v4l2loopback device, fed with what browsers and video-call programs assume: limited-range BT.601 of
/// even size. An odd last column or row is left out.
std::unique_ptr<LiveSink> make_loopback_sink(const OutputSettings& settings, const VideoSource& source,
                                             FrameMemory& memory);

}  // namespace framefuse::io
