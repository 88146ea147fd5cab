#include "pipeline/ring.hpp"

#include <algorithm>
#include <cstring>
#include <list>
#include <mutex>

#include "framefuse/error.hpp"
#include "kernels/pages.hpp"

namespace framefuse {
namespace {

std::size_t tight_pitch(const ImageType& type, int plane) {
  return (type.format->row_bytes(plane, type.width) + 63) / 64 * 64;
}

std::size_t frame_bytes(const ImageType& type) {
  std::size_t bytes = 0;
  for (int plane = 0; plane < type.format->plane_count(); ++plane) {
    bytes += tight_pitch(type, plane) * type.format->rows(plane, type.height);
  }
  return bytes;
}

}  // namespace

struct Ring::Slot {
  std::size_t bytes = 0;
  std::shared_ptr<char> pages;
  std::shared_ptr<void> pin{};  ///< After the pages, so that it is released before them.
  std::uint64_t last_taken = 0;

  [[nodiscard]] bool suits(std::size_t wanted) const { return bytes >= wanted && bytes / 2 <= wanted; }
};

struct Ring::Spares {
  std::size_t most_bytes = 0;
  std::mutex mutex;
  std::list<Slot> slots;  ///< The newest is first.
  std::size_t bytes = 0;

  std::optional<Slot> take(std::size_t wanted) {
    std::unique_lock lock(mutex);
    const auto found = std::ranges::find_if(slots, [&](const Slot& slot) { return slot.suits(wanted); });
    if (found == slots.end()) return std::nullopt;
    Slot slot = std::move(*found);
    slots.erase(found);
    bytes -= slot.bytes;
    lock.unlock();
    std::memset(slot.pages.get(), 0, slot.bytes);
    return slot;
  }

  /// Leaves in `returned` what there is no room for, so that it is unpinned outside the lock.
  void keep(std::list<Slot>& returned) {
    const std::lock_guard lock(mutex);
    for (const Slot& slot : returned) bytes += slot.bytes;
    slots.splice(slots.begin(), returned);
    while (bytes > most_bytes) {
      bytes -= slots.back().bytes;
      returned.splice(returned.end(), slots, std::prev(slots.end()));
    }
  }
};

SlotStock::SlotStock(std::size_t most_bytes) : spares_(std::make_shared<Ring::Spares>()) {
  spares_->most_bytes = most_bytes;
}

struct Ring::Shelf {
  ~Shelf() {
    if (spares) spares->keep(free);
  }

  std::shared_ptr<Spares> spares;
  std::mutex mutex;
  std::list<Slot> taken;
  std::list<Slot> free;  ///< The last one returned, and so the warmest, is first.
  std::uint64_t takings = 0;
  std::size_t bytes = 0;
  std::size_t peak_bytes = 0;
};

struct Ring::Return {
  std::shared_ptr<Shelf> shelf;
  std::list<Slot>::iterator slot;

  void operator()(std::byte* /*data*/) const {
    const std::lock_guard lock(shelf->mutex);
    shelf->free.splice(shelf->free.begin(), shelf->taken, slot);
  }
};

Ring::Ring() : shelf_(std::make_shared<Shelf>()) {}

Ring::Ring(const SlotStock& stock) : Ring() { shelf_->spares = stock.spares_; }

std::shared_ptr<std::byte> Ring::acquire(std::size_t bytes) {
  Shelf& shelf = *shelf_;
  std::unique_lock lock(shelf.mutex);
  auto slot = std::ranges::find_if(shelf.free, [&](const Slot& s) { return s.suits(bytes); });
  if (slot == shelf.free.end()) {
    if (shelf.taken.size() >= max_slots) {
      throw Error("more than " + std::to_string(max_slots) + " frames are held at once");
    }
    // Slots of a size that the input no longer has would otherwise pile up.
    shelf.free.remove_if([&](const Slot& stale) {
      const bool unused = shelf.takings - stale.last_taken > 64;
      if (unused) shelf.bytes -= stale.bytes;
      return unused;
    });
    std::optional<Slot> spare = shelf.spares ? shelf.spares->take(bytes) : std::nullopt;
    slot =
        shelf.free.insert(shelf.free.end(), spare ? std::move(*spare) : Slot{bytes, allocate_pages(bytes)});
    shelf.peak_bytes = std::max(shelf.peak_bytes, shelf.bytes += slot->bytes);
  }
  slot->last_taken = ++shelf.takings;
  shelf.taken.splice(shelf.taken.end(), shelf.free, slot);
  lock.unlock();
  return {reinterpret_cast<std::byte*>(slot->pages.get()), Return{shelf_, slot}};
}

io::Frame Ring::make_frame(const ImageType& type) {
  io::Frame frame{Image{type}, acquire(frame_bytes(type)), 0, nullptr};
  std::byte* next = frame.slot.get();
  for (int plane = 0; plane < type.format->plane_count(); ++plane) {
    frame.image->planes[plane] = {next, static_cast<std::ptrdiff_t>(tight_pitch(type, plane))};
    next += tight_pitch(type, plane) * type.format->rows(plane, type.height);
  }
  return frame;
}

void Ring::ensure_pinned(const std::shared_ptr<std::byte>& slot, const Pin& pin) {
  const Return* owner = std::get_deleter<Return>(slot);
  if (owner == nullptr) throw Error("a frame's pixels lie outside the ring");
  if (!owner->slot->pin) owner->slot->pin = pin(owner->slot->pages.get(), owner->slot->bytes);
}

std::size_t Ring::peak_bytes() const {
  const std::lock_guard lock(shelf_->mutex);
  return shelf_->peak_bytes;
}

std::span<std::byte> span_of(const Image& image) {
  const PixelFormat& format = *image.type.format;
  auto* begin = static_cast<std::byte*>(image.planes[0].data);
  std::byte* end = begin;
  for (int plane = 0; plane < format.plane_count(); ++plane) {
    auto* data = static_cast<std::byte*>(image.planes[plane].data);
    begin = std::min(begin, data);
    end = std::max(end, data + (format.rows(plane, image.type.height) - 1) * image.planes[plane].pitch +
                            format.row_bytes(plane, image.type.width));
  }
  return {begin, end};
}

int queue_depth(const ImageType& type) {
  return static_cast<int>(std::clamp<std::size_t>((128U << 20) / frame_bytes(type), 1, 4));
}

}  // namespace framefuse
