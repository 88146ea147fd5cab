#pragma once

#include <atomic>
#include <condition_variable>
#include <mutex>

#include "io/frame.hpp"

namespace framefuse {

/// Passes the newest frame from one thread to another. The sender never waits: a frame that has not been
/// taken is dropped, and its sound goes on with the one that replaces it.
class Mailbox {
 public:
  void put(io::Frame frame);
  /// Waits for a frame. Nothing once the mailbox is closed and empty, or after `patience`.
  std::optional<io::Frame> take(std::optional<io::Clock::duration> patience = std::nullopt);
  void close();

  /// Closed and empty.
  [[nodiscard]] bool ended() const;
  /// Placeholders, which have no arrival, do not count.
  [[nodiscard]] std::int64_t dropped() const { return dropped_; }

 private:
  mutable std::mutex mutex_;
  std::condition_variable changed_;
  std::optional<io::Frame> frame_;
  bool closed_ = false;
  std::atomic<std::int64_t> dropped_ = 0;
};

}  // namespace framefuse
