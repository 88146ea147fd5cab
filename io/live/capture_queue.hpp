#pragma once

#include <atomic>
#include <stop_token>

#include "io/frame.hpp"
#include "io/live/video_device.hpp"

namespace framefuse::io {

/// The buffers of a V4L2 device that is capturing.
class CaptureQueue {
 public:
  struct Capture {
    std::shared_ptr<std::byte> slot;  ///< Followed by padding, which is zeros if it is compressed.
    std::size_t bytes = 0;
    Clock::time_point time;
  };

  /// Starts capturing in the format that is set. The driver writes raw pictures straight into slots if it
  /// can; a raw picture of less than `raw_bytes` is damaged. With `independent`, stale ones are skipped.
  CaptureQueue(const VideoDevice& device, std::size_t buffer_bytes, std::size_t raw_bytes, bool independent,
               FrameMemory& memory);
  CaptureQueue(const CaptureQueue&) = delete;
  CaptureQueue& operator=(const CaptureQueue&) = delete;
  ~CaptureQueue();

  /// Waits for a picture. Nothing after a stop; throws Error where the device fails.
  std::optional<Capture> next(const std::stop_token& stop);

  /// Forgets what was captured, or lost, while nobody was reading yet.
  void start_afresh();

  [[nodiscard]] bool copies() const { return kind_ == V4L2_MEMORY_MMAP; }
  [[nodiscard]] std::int64_t damaged() const { return damaged_; }
  [[nodiscard]] std::int64_t dropped() const { return dropped_; }

 private:
  [[nodiscard]] v4l2_buffer buffer_at(std::uint32_t index) const;
  /// Returns 0 or an errno.
  [[nodiscard]] int start(v4l2_memory kind);
  [[nodiscard]] int enqueue(std::uint32_t index);
  void halt();
  void give_back(const v4l2_buffer& buffer);
  /// The next whole picture that is waiting.
  std::optional<v4l2_buffer> dequeue();
  Capture take(const v4l2_buffer& buffer);

  const VideoDevice& device_;
  std::size_t buffer_bytes_;
  std::size_t raw_bytes_;
  bool independent_;
  FrameMemory& memory_;
  v4l2_memory kind_ = V4L2_MEMORY_MMAP;
  std::vector<std::shared_ptr<std::byte>> buffers_;  ///< Slots, or mappings of the driver's memory.
  /// Given back only once its picture is on its way, since the driver then pins a new slot.
  std::optional<v4l2_buffer> taken_;
  std::optional<std::uint32_t> last_sequence_;
  std::atomic<std::int64_t> damaged_ = 0;
  std::atomic<std::int64_t> dropped_ = 0;
};

}  // namespace framefuse::io
