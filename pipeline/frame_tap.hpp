#pragma once

#include <chrono>
#include <condition_variable>
#include <mutex>
#include <optional>
#include <vector>

#include "io/frame.hpp"

namespace framefuse {

/// Lends passing frames to those who are waiting for one. It copies no pixel and never holds the frames up.
class FrameTap {
 public:
  struct Pair {
    io::Frame before;
    io::Frame after;
  };

  void offer(const io::Frame& before, const io::Frame& after) {
    const std::lock_guard lock(mutex_);
    if (waiting_.empty()) return;
    for (std::optional<Pair>* wish : waiting_) wish->emplace(Pair{before, after});
    waiting_.clear();
    offered_.notify_all();
  }

  /// The next frame that is offered; its pixels are only to be read.
  std::optional<Pair> next(std::chrono::milliseconds patience) {
    std::optional<Pair> pair;
    std::unique_lock lock(mutex_);
    waiting_.push_back(&pair);
    offered_.wait_for(lock, patience, [&] { return pair.has_value(); });
    std::erase(waiting_, &pair);
    return pair;
  }

 private:
  std::mutex mutex_;
  std::condition_variable offered_;
  std::vector<std::optional<Pair>*> waiting_;
};

}  // namespace framefuse
