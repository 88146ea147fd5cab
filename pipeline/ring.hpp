#pragma once

#include <functional>
#include <memory>

#include "io/frame.hpp"

namespace framefuse {

class SlotStock;

/// The host memory of all frames in flight. Slots are made when first needed and then reused, so their
/// number settles at what the codecs hold plus what the bounded queues hold. Waiting for a slot could
/// deadlock with a codec that keeps it, so the queues give the back-pressure and the ring never waits.
class Ring : public io::FrameMemory {
 public:
  /// More than any codec holds. Asking for more is an error.
  static constexpr std::size_t max_slots = 1024;

  Ring();
  /// Takes new slots from `stock` while that has some, and leaves all of its own there in the end.
  explicit Ring(const SlotStock& stock);

  /// A slot may outlive the ring.
  std::shared_ptr<std::byte> acquire(std::size_t bytes) override;

  /// A frame of `type` whose planes follow one another, with rows on multiples of 64 bytes.
  io::Frame make_frame(const ImageType& type);

  /// Pins memory until the result is destroyed.
  using Pin = std::function<std::shared_ptr<void>(void* start, std::size_t bytes)>;
  /// Calls `pin` for the slot unless it is pinned already. Slots start as ordinary pages, so that decoding
  /// need not wait for CUDA. Throws Error for memory that is no slot of a ring.
  static void ensure_pinned(const std::shared_ptr<std::byte>& slot, const Pin& pin);

  [[nodiscard]] std::size_t peak_bytes() const;

 private:
  friend class SlotStock;
  struct Slot;
  struct Spares;
  struct Shelf;
  struct Return;
  std::shared_ptr<Shelf> shelf_;
};

/// Slots between one job's ring and the next one's, still mapped and pinned. A ring gets them wiped: a
/// decoder leaves parts of a damaged picture unwritten, and those must not show another file.
class SlotStock {
 public:
  /// Beyond `most_bytes`, the slots that have lain longest are freed.
  explicit SlotStock(std::size_t most_bytes);

 private:
  friend class Ring;
  std::shared_ptr<Ring::Spares> spares_;
};

/// The bytes from the first of an image's planes to the end of its last. Pitches must be positive.
std::span<std::byte> span_of(const Image& image);

/// How many frames of `type` a queue between two stages holds.
int queue_depth(const ImageType& type);

}  // namespace framefuse
