#pragma once

#include <chrono>
#include <cstddef>
#include <memory>
#include <optional>

#include "framefuse/image.hpp"

namespace framefuse::io {

using Clock = std::chrono::steady_clock;

/// Hands out the slots of the ring. Safe to call from any thread; never waits; throws Error.
class FrameMemory {
 public:
  virtual ~FrameMemory() = default;
  /// At least `bytes`, page-aligned, holding old pixels. The slot is free again with its last reference.
  virtual std::shared_ptr<std::byte> acquire(std::size_t bytes) = 0;
  [[nodiscard]] virtual Memory kind() const { return Memory::host; }
};

/// What travels from a source to a sink beside the pixels: time stamps, side data, other tracks' packets.
struct Baggage;

struct Frame {
  /// Absent where only baggage travels. All planes lie in `slot`, close together, with positive pitches:
  /// the GPU copies the whole span from the first byte to the last, gaps included. Where a job
  /// lends its codecs a GPU, any frame may lie there.
  std::optional<Image> image;
  std::shared_ptr<std::byte> slot;
  double time = 0;  ///< Seconds since the first picture.
  std::shared_ptr<Baggage> baggage;
  /// Keep it for as long as the pixels are read: without it, a decoder may paint its next picture over them.
  std::shared_ptr<void> claim{};
  /// When the picture was captured, or its last byte was read. A live run's latency counts from here.
  std::optional<Clock::time_point> arrival{};
  std::optional<std::int64_t> number{};  ///< In the whole video, where the source gives only a part of it.
};

/// Gives `frame` the picture of `other`, and keeps its time and its baggage.
inline void take_pixels(Frame& frame, const Frame& other) {
  frame.image = other.image;
  frame.slot = other.slot;
  frame.claim = other.claim;
}

/// Called from one thread at a time.
class Source {
 public:
  virtual ~Source() = default;
  /// The next frame in display order; nothing at the end or after a stop. Every image has the same type.
  virtual std::optional<Frame> read() = 0;
};

class Sink {
 public:
  virtual ~Sink() = default;
  /// A frame of the sink's type for the filters to fill, with the time, interlacing and baggage of
  /// `source`. Called on another thread than `write`, at the same time.
  [[nodiscard]] virtual Frame blank_frame(const Frame& source) const = 0;
  /// Takes, in order, filled frames, frames with only baggage, and the source's own frames where they
  /// need no work. The decoder may still refer to those, so their pixels are only read.
  virtual void write(Frame frame) = 0;
};

}  // namespace framefuse::io
