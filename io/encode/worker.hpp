#pragma once

#include <functional>
#include <memory>
#include <thread>

namespace framefuse::io {

/// A thread for library calls that cannot be interrupted, so that their caller can stop waiting.
class Worker {
 public:
  Worker();
  Worker(const Worker&) = delete;
  Worker& operator=(const Worker&) = delete;
  /// Does not wait for a task that was given up.
  ~Worker();

  /// Runs `task` after all earlier ones and throws what it throws. Returns false where `give_up`, which is
  /// asked many times a second, ends the wait first: the task then runs on, so it must own what it uses.
  bool run(std::function<void()> task, const std::function<bool()>& give_up);

 private:
  struct Queue;
  std::shared_ptr<Queue> queue_;
  bool left_behind_ = false;
  std::thread thread_;
};

}  // namespace framefuse::io
