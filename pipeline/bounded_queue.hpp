#pragma once

#include <condition_variable>
#include <mutex>
#include <optional>
#include <utility>
#include <vector>

namespace framefuse {

/// A queue between two threads that either end can shut.
template <class Item>
class BoundedQueue {
 public:
  explicit BoundedQueue(int capacity) : items_(capacity) {}

  /// Waits for room. False, with `item` untouched, once the queue is closed.
  bool push(Item&& item) {
    std::unique_lock lock(mutex_);
    changed_.wait(lock, [this] { return size_ < items_.size() || state_ != State::open; });
    if (state_ != State::open) return false;
    items_[(first_ + size_++) % items_.size()] = std::move(item);
    lock.unlock();
    changed_.notify_all();
    return true;
  }

  /// Waits for an item. Nothing once the queue is cancelled, or closed and empty.
  std::optional<Item> pop() {
    std::unique_lock lock(mutex_);
    changed_.wait(lock, [this] { return size_ > 0 || state_ != State::open; });
    if (size_ == 0 || state_ == State::cancelled) return std::nullopt;
    std::optional<Item> item = std::exchange(items_[first_], std::nullopt);
    first_ = (first_ + 1) % items_.size();
    --size_;
    lock.unlock();
    changed_.notify_all();
    return item;
  }

  /// What is queued is still delivered.
  void close() { advance_to(State::closed); }
  /// Nothing more is delivered. What is queued lives as long as the queue.
  void cancel() { advance_to(State::cancelled); }

 private:
  enum class State { open, closed, cancelled };

  void advance_to(State state) {
    const std::lock_guard lock(mutex_);
    if (state > state_) state_ = state;
    changed_.notify_all();
  }

  std::mutex mutex_;
  std::condition_variable changed_;
  std::vector<std::optional<Item>> items_;
  std::size_t first_ = 0;
  std::size_t size_ = 0;
  State state_ = State::open;
};

}  // namespace framefuse
