#pragma once

// AVFrames whose pixels lie in slots of the ring.

#include "io/frame.hpp"
#include "io/libav.hpp"
#include "io/scaler.hpp"

namespace framefuse::io {

/// Gives `frame`, whose format is set, one slot with room for `width` x `height`, laid out as codecs need.
void allocate_in_slot(AVFrame& frame, int width, int height, FrameMemory& memory);
/// A picture of `type` in a new slot.
FramePtr make_slot_frame(const ImageType& type, FrameMemory& memory);
/// Whether the pixels of `frame` are those that `allocate_in_slot` gave it, top row first.
bool lies_in_slot(const AVFrame& frame);
std::array<Plane, 4> planes_of(const AVFrame& frame);
/// The image and the slot of a frame that lies in one.
Frame view_of(const AVFrame& frame, const ImageType& type);
/// `picture`, whose colour is `colour`, as a frame of `type`: itself where it is one, or else converted.
Frame fit_in_slot(const AVFrame& picture, Colour colour, const ImageType& type, Scaler& scaler,
                  FrameMemory& memory);
/// A read-only AVFrame that refers to the pixels of `frame` and keeps its slot and its claim.
FramePtr wrap(const Frame& frame);

/// Fills `image` out to `width` x `height`, for which it has room, with its last column and row (of each
/// field, if interlaced).
void repeat_edges(const Image& image, int width, int height);

}  // namespace framefuse::io
