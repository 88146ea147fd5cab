#include "io/slot_frame.hpp"

extern "C" {
#include <libavutil/imgutils.h>
}

#include <algorithm>
#include <cstring>

#include "io/libav_versions.hpp"
#include "io/pixel_format.hpp"

namespace framefuse::io {
namespace {

/// What a libav buffer keeps alive.
struct Held {
  std::shared_ptr<std::byte> slot;
  std::shared_ptr<void> claim;
  Memory memory;
};

/// The widest vector that codecs use; they also read that far past the end of a plane.
constexpr int vector_bytes = 64;
/// Codecs read and write whole blocks.
constexpr int block = 16;

void attach(AVFrame& frame, Held held, std::size_t bytes, int flags) {
  auto holder = std::make_unique<Held>(std::move(held));
  const auto release = [](void* owned, std::uint8_t*) {
    std::default_delete<Held>()(static_cast<Held*>(owned));
  };
  auto* data = static_cast<std::uint8_t*>(static_cast<void*>(holder->slot.get()));
  frame.buf[0] = allocated(av_buffer_create(data, bytes, release, holder.get(), flags));
  frame.opaque = holder.release();  // Owned by the buffer; here it only marks the buffer as a slot.
}

FramePtr frame_without_pixels(const ImageType& type) {
  FramePtr frame = make_frame();
  frame->format = libav_format(*type.format);
  frame->width = type.width;
  frame->height = type.height;
  return frame;
}

}  // namespace

void allocate_in_slot(AVFrame& frame, int width, int height, FrameMemory& memory) {
  const auto format = static_cast<AVPixelFormat>(frame.format);
  // Some codecs assume that the planes' pitches are in proportion, so the width is rounded, not each pitch.
  for (int multiple = 1;; multiple *= 2) {
    check(av_image_fill_linesizes(frame.linesize, format, FFALIGN(width, multiple)),
          "Cannot lay out a picture");
    if (std::all_of(frame.linesize, frame.linesize + 4, [](int pitch) { return pitch % vector_bytes == 0; }))
      break;
  }
  const PixelFormat& layout = *kernel_format(format);
  std::array<std::size_t, 5> offsets{};
  for (int plane = 0; plane < layout.plane_count(); ++plane) {
    const auto pitch = static_cast<std::size_t>(frame.linesize[plane]);
    offsets.at(plane + 1) =
        offsets.at(plane) + pitch * layout.rows(plane, height) + vector_bytes + vector_bytes;
  }
  const std::size_t bytes = offsets.at(layout.plane_count());
  attach(frame, {memory.acquire(bytes), nullptr, memory.kind()}, bytes, 0);
  for (int plane = 0; plane < layout.plane_count(); ++plane)
    frame.data[plane] = frame.buf[0]->data + offsets.at(plane);
  frame.extended_data = frame.data;
}

FramePtr make_slot_frame(const ImageType& type, FrameMemory& memory) {
  FramePtr frame = frame_without_pixels(type);
  allocate_in_slot(*frame, FFALIGN(type.width, block), FFALIGN(type.height, block), memory);
  return frame;
}

bool lies_in_slot(const AVFrame& frame) {
  return frame.opaque != nullptr && frame.buf[0] != nullptr && frame.buf[1] == nullptr &&
         frame.opaque == av_buffer_get_opaque(frame.buf[0]) &&
         std::all_of(frame.linesize, frame.linesize + 4, [](int pitch) { return pitch >= 0; });
}

Memory memory_of(const AVFrame& frame) {
  return lies_in_slot(frame) ? static_cast<const Held*>(frame.opaque)->memory : Memory::host;
}

bool is_misaligned(const AVFrame& frame) {
  return memory_of(frame) == Memory::host &&
         std::any_of(frame.data, frame.data + 4, [](const std::uint8_t* plane) {
           return reinterpret_cast<std::uintptr_t>(plane) % vector_bytes != 0;
         });
}

std::array<Plane, 4> planes_of(const AVFrame& frame) {
  std::array<Plane, 4> planes{};
  for (int plane = 0; plane < av_pix_fmt_count_planes(static_cast<AVPixelFormat>(frame.format)); ++plane) {
    planes.at(plane) = {frame.data[plane], frame.linesize[plane]};
  }
  return planes;
}

Frame view_of(const AVFrame& frame, const ImageType& type) {
  const Image image{type, planes_of(frame), scan_of(frame) != Scan::progressive, memory_of(frame)};
  return {.image = image,
          .slot = static_cast<Held*>(av_buffer_get_opaque(frame.buf[0]))->slot,
          .baggage = {},
          .claim = LibavPtr<AVBufferRef, av_buffer_unref>(allocated(av_buffer_ref(frame.buf[0])))};
}

Image image_of(const AVFrame& frame) {
  const PixelFormat* format = kernel_format(static_cast<AVPixelFormat>(frame.format));
  return {{frame.width, frame.height, format, {}}, planes_of(frame), false, memory_of(frame)};
}

FramePtr slot_frame_like(const AVFrame& model, AVPixelFormat format, FrameMemory& memory) {
  FramePtr frame = make_frame();
  check(av_frame_copy_props(frame.get(), &model), "Cannot describe a picture");
  frame->format = format;
  frame->width = model.width;
  frame->height = model.height;
  allocate_in_slot(*frame, FFALIGN(model.width, block), FFALIGN(model.height, block), memory);
  return frame;
}

FramePtr copy_to(FrameMemory& memory, const AVFrame& picture, GpuLane& lane) {
  FramePtr copy = slot_frame_like(picture, static_cast<AVPixelFormat>(picture.format), memory);
  lane.copy(image_of(picture), image_of(*copy));
  return copy;
}

Frame copy_to(FrameMemory& memory, Frame frame, GpuLane& lane) {
  const Image from = frame.image.value();
  take_pixels(frame, view_of(*copy_to(memory, *wrap(frame), lane), from.type));
  frame.image.value().interlaced = from.interlaced;
  return frame;
}

Frame fit_in_slot(const AVFrame& picture, Colour colour, const ImageType& type, Scaler& scaler,
                  FrameMemory& memory, Gpu* gpu) {
  colour.chroma_position = type.colour.chroma_position;  // Not worth a conversion.
  const ImageType found{picture.width, picture.height,
                        kernel_format(static_cast<AVPixelFormat>(picture.format)), colour};
  if (found == type && lies_in_slot(picture) && !is_misaligned(picture)) return view_of(picture, type);
  const FramePtr fitted = make_slot_frame(type, memory);
  const FramePtr fetched =
      memory_of(picture) == Memory::device ? copy_to(memory, picture, *gpu->take_lane()) : nullptr;
  scaler.convert(fetched ? *fetched : picture, colour, *fitted, type.colour);
  return view_of(*fitted, type);
}

FramePtr wrap(const Frame& frame) {
  const Image& image = frame.image.value();
  const PixelFormat& format = *image.type.format;
  FramePtr wrapped = frame_without_pixels(image.type);
  std::ptrdiff_t bytes = 0;
  for (int index = 0; index < format.plane_count(); ++index) {
    const Plane& plane = image.planes.at(index);
    wrapped->data[index] = static_cast<std::uint8_t*>(plane.data);
    wrapped->linesize[index] = static_cast<int>(plane.pitch);
    const std::ptrdiff_t offset = static_cast<std::byte*>(plane.data) - frame.slot.get();
    bytes = std::max(bytes, offset + plane.pitch * format.rows(index, image.type.height));
  }
  attach(*wrapped, {frame.slot, frame.claim, image.memory}, bytes, AV_BUFFER_FLAG_READONLY);
  return wrapped;
}

void repeat_edges(const Image& image, int width, int height) {
  const PixelFormat& format = *image.type.format;
  for (int index = 0; index < format.plane_count(); ++index) {
    const Plane& plane = image.planes.at(index);
    const auto row = [&](int y) { return static_cast<std::byte*>(plane.data) + y * plane.pitch; };
    const std::size_t filled = format.row_bytes(index, image.type.width);
    const std::size_t wanted = format.row_bytes(index, width);
    const std::size_t pixel = format.row_bytes(index, 1);
    const int rows = format.rows(index, image.type.height);
    for (int y = 0; y < rows; ++y) {
      for (std::size_t x = filled; x < wanted; ++x) row(y)[x] = row(y)[x - pixel];
    }
    const int step = image.interlaced && rows > 1 ? 2 : 1;
    for (int y = rows; y < format.rows(index, height); ++y) std::memcpy(row(y), row(y - step), wanted);
  }
}

}  // namespace framefuse::io
