#pragma once

// AVFrames whose pixels lie in slots of the ring, or of a GPU. Either way they have a software pixel format.

#include "io/gpu.hpp"
#include "io/libav.hpp"
#include "io/scaler.hpp"

namespace framefuse::io {

/// Gives `frame`, whose format is set, one slot with room for `width` x `height`, laid out as codecs need.
void allocate_in_slot(AVFrame& frame, int width, int height, FrameMemory& memory);
/// A picture of `type` in a new slot.
FramePtr make_slot_frame(const ImageType& type, FrameMemory& memory);
/// Whether the pixels of `frame` are those that `allocate_in_slot` gave it, top row first.
bool lies_in_slot(const AVFrame& frame);
/// Whether a crop has left planes in host memory at addresses that libav's encoders must not be given.
bool is_misaligned(const AVFrame& frame);
Memory memory_of(const AVFrame& frame);
std::array<Plane, 4> planes_of(const AVFrame& frame);
/// The layout of a frame in a format that the kernels know; its colour is not filled in.
Image image_of(const AVFrame& frame);
/// A picture in a new slot, with the size and all properties of `model`.
FramePtr slot_frame_like(const AVFrame& model, AVPixelFormat format, FrameMemory& memory);
/// A copy with all its properties, to or from the GPU.
FramePtr copy_to(FrameMemory& memory, const AVFrame& picture, GpuLane& lane);
Frame copy_to(FrameMemory& memory, Frame frame, GpuLane& lane);
/// The image and the slot of a frame that lies in one.
Frame view_of(const AVFrame& frame, const ImageType& type);
/// `picture`, whose colour is `colour`, as a frame of `type`: itself where it is one, or else converted.
/// `gpu` is needed for a picture that lies on one.
Frame fit_in_slot(const AVFrame& picture, Colour colour, const ImageType& type, Scaler& scaler,
                  FrameMemory& memory, Gpu* gpu);
/// A read-only AVFrame that refers to the pixels of `frame` and keeps its slot and its claim.
FramePtr wrap(const Frame& frame);

/// Fills `image` out to `width` x `height`, for which it has room, with its last column and row (of each
/// field, if interlaced).
void repeat_edges(const Image& image, int width, int height);

}  // namespace framefuse::io
