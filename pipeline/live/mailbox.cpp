#include "pipeline/live/mailbox.hpp"

#include <utility>

#include "io/baggage.hpp"

namespace framefuse {

void Mailbox::put(io::Frame frame) {
  std::unique_lock lock(mutex_);
  if (frame_) {
    if (frame.image && frame_->arrival) ++dropped_;
    frame = io::supersede(std::move(*frame_), std::move(frame));
  }
  frame_ = std::move(frame);
  lock.unlock();
  changed_.notify_one();
}

std::optional<io::Frame> Mailbox::take(std::optional<io::Clock::duration> patience) {
  std::unique_lock lock(mutex_);
  const auto ready = [this] { return frame_ || closed_; };
  if (patience) {
    changed_.wait_for(lock, *patience, ready);
  } else {
    changed_.wait(lock, ready);
  }
  return std::exchange(frame_, std::nullopt);
}

void Mailbox::close() {
  const std::lock_guard lock(mutex_);
  closed_ = true;
  changed_.notify_one();
}

bool Mailbox::ended() const {
  const std::lock_guard lock(mutex_);
  return closed_ && !frame_;
}

}  // namespace framefuse
