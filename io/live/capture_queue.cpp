#include "io/live/capture_queue.hpp"

#include <poll.h>
#include <spdlog/spdlog.h>
#include <sys/mman.h>

#include <algorithm>
#include <cerrno>
#include <cstring>
#include <utility>

#include "io/libav.hpp"

namespace framefuse::io {
namespace {

constexpr std::uint32_t buffer_count = 4;
/// Decoders read past the end of a packet, and libswscale past that of a plane.
constexpr std::size_t padding = AV_INPUT_BUFFER_PADDING_SIZE;

/// The driver's time, unless it is by another clock.
Clock::time_point capture_time(const v4l2_buffer& buffer) {
  const Clock::time_point now = Clock::now();
  const Clock::time_point stamped(std::chrono::seconds(buffer.timestamp.tv_sec) +
                                  std::chrono::microseconds(buffer.timestamp.tv_usec));
  return stamped <= now && now - stamped < std::chrono::seconds(5) ? stamped : now;
}

}  // namespace

CaptureQueue::CaptureQueue(const VideoDevice& device, std::size_t buffer_bytes, std::size_t raw_bytes,
                           bool independent, FrameMemory& memory)
    : device_(device),
      buffer_bytes_(std::max(buffer_bytes, raw_bytes)),
      raw_bytes_(raw_bytes),
      independent_(independent),
      memory_(memory) {
  if (raw_bytes > 0) {
    if (start(V4L2_MEMORY_USERPTR) == 0) return;
    halt();
  }
  if (const int error = start(V4L2_MEMORY_MMAP); error != 0) {
    halt();
    device_.fail("start", error);
  }
}

CaptureQueue::~CaptureQueue() { halt(); }

v4l2_buffer CaptureQueue::buffer_at(std::uint32_t index) const {
  v4l2_buffer buffer{};
  buffer.type = V4L2_BUF_TYPE_VIDEO_CAPTURE;
  buffer.memory = kind_;
  buffer.index = index;
  return buffer;
}

int CaptureQueue::start(v4l2_memory kind) {
  kind_ = kind;
  v4l2_requestbuffers request{};
  request.count = buffer_count;
  request.type = V4L2_BUF_TYPE_VIDEO_CAPTURE;
  request.memory = kind;
  if (const int error = device_.ask(VIDIOC_REQBUFS, &request); error != 0) return error;
  buffers_.resize(request.count);
  for (std::uint32_t index = 0; index < request.count; ++index) {
    if (copies()) {
      v4l2_buffer buffer = buffer_at(index);
      if (const int error = device_.ask(VIDIOC_QUERYBUF, &buffer); error != 0) return error;
      const std::size_t length = buffer.length;
      void* mapped =
          mmap(nullptr, length, PROT_READ | PROT_WRITE, MAP_SHARED, device_.descriptor(), buffer.m.offset);
      if (mapped == MAP_FAILED) return errno;
      buffers_[index] = {static_cast<std::byte*>(mapped), [length](std::byte* at) { munmap(at, length); }};
      buffer_bytes_ = std::min(buffer_bytes_, length);
    }
    if (const int error = enqueue(index); error != 0) return error;
  }
  return device_.ask(VIDIOC_STREAMON, &request.type);
}

void CaptureQueue::halt() {
  if (buffers_.empty()) return;
  v4l2_requestbuffers none{};
  none.type = V4L2_BUF_TYPE_VIDEO_CAPTURE;
  none.memory = kind_;
  // Only after this is it certain that the driver writes to no slot.
  const int stopping = device_.ask(VIDIOC_STREAMOFF, &none.type);
  buffers_.clear();
  const int freeing = device_.is_loopback() ? 0 : device_.ask(VIDIOC_REQBUFS, &none);
  if (stopping != 0 || freeing != 0)
    spdlog::debug("stopping the camera gave errors {} and {}", stopping, freeing);
}

int CaptureQueue::enqueue(std::uint32_t index) {
  v4l2_buffer buffer = buffer_at(index);
  if (!copies()) {
    if (!buffers_.at(index)) buffers_[index] = memory_.acquire(buffer_bytes_ + padding);
    buffer.m.userptr = reinterpret_cast<unsigned long>(buffers_[index].get());
    buffer.length = buffer_bytes_;
  }
  return device_.ask(VIDIOC_QBUF, &buffer);
}

void CaptureQueue::give_back(const v4l2_buffer& buffer) {
  if (const int error = enqueue(buffer.index); error != 0) device_.fail("read", error);
}

std::optional<v4l2_buffer> CaptureQueue::dequeue() {
  for (std::size_t tries = 0; tries < buffers_.size(); ++tries) {
    v4l2_buffer buffer = buffer_at(0);
    const int error = device_.ask(VIDIOC_DQBUF, &buffer);
    if (error == EAGAIN) break;
    if (error != 0) device_.fail("read", error);
    if (last_sequence_ && buffer.sequence > *last_sequence_)
      dropped_ += buffer.sequence - *last_sequence_ - 1;
    last_sequence_ = buffer.sequence;
    buffer.bytesused = std::min<std::size_t>(buffer.bytesused, buffer_bytes_);
    if ((buffer.flags & V4L2_BUF_FLAG_ERROR) == 0 && buffer.bytesused >= std::max<std::size_t>(raw_bytes_, 1))
      return buffer;
    ++damaged_;
    give_back(buffer);
  }
  return std::nullopt;
}

CaptureQueue::Capture CaptureQueue::take(const v4l2_buffer& buffer) {
  Capture capture{nullptr, buffer.bytesused, capture_time(buffer)};
  if (copies()) {
    capture.slot = memory_.acquire(buffer_bytes_ + padding);
    std::memcpy(capture.slot.get(), buffers_.at(buffer.index).get(), capture.bytes);
    std::memset(capture.slot.get() + capture.bytes, 0, padding);
  } else {
    capture.slot = std::move(buffers_.at(buffer.index));
  }
  taken_ = buffer;
  return capture;
}

void CaptureQueue::start_afresh() {
  for (std::size_t count = 0; independent_ && count < buffers_.size(); ++count) {
    if (const std::optional<v4l2_buffer> stale = dequeue()) give_back(*stale);
  }
  last_sequence_.reset();
  dropped_ = 0;
}

std::optional<CaptureQueue::Capture> CaptureQueue::next(const std::stop_token& stop) {
  constexpr int stop_check_ms = 50;
  if (taken_) give_back(*std::exchange(taken_, std::nullopt));
  while (!stop.stop_requested()) {
    pollfd request{device_.descriptor(), POLLIN, 0};
    if (poll(&request, 1, stop_check_ms) < 0 && errno != EINTR) device_.fail("read", errno);
    if (request.revents == 0) continue;
    std::optional<v4l2_buffer> newest = dequeue();
    if (!newest && (request.revents & POLLIN) == 0) device_.fail("read", EIO);
    if (!newest) continue;
    for (std::size_t skipped = 0; independent_ && skipped < buffers_.size(); ++skipped) {
      const std::optional<v4l2_buffer> newer = dequeue();
      if (!newer) break;
      give_back(*newest);
      newest = newer;
      ++dropped_;
    }
    return take(*newest);
  }
  return std::nullopt;
}

}  // namespace framefuse::io
