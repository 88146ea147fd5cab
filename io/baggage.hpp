#pragma once

// What a live run does with baggage, which only io/ can look into.

#include "io/frame.hpp"

namespace framefuse::io {

/// The same pixels with baggage of their own, since a sink uses up the packets that it is given.
Frame share_frame(const Frame& frame);

/// One frame in place of two: the later picture, with the sound of both. Beyond some seconds' worth, the
/// oldest sound is lost.
Frame supersede(Frame older, Frame newer);

}  // namespace framefuse::io
