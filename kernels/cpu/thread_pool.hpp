#pragma once

#include <atomic>
#include <condition_variable>
#include <functional>
#include <mutex>
#include <thread>
#include <vector>

namespace framefuse {

class ThreadPool {
 public:
  /// Must not throw. `worker` is below `size()`, and no two jobs have it at once.
  using Job = std::function<void(int index, int worker)>;

  /// `size` counts the thread that calls `run`.
  explicit ThreadPool(int size);

  [[nodiscard]] int size() const { return static_cast<int>(threads_.size()) + 1; }

  /// Calls `job` for each index below `count` and waits. Callers take turns.
  void run(int count, const Job& job);

 private:
  void serve(const std::stop_token& stop, int worker);
  void take_jobs(int worker);

  std::mutex turn_;
  std::mutex mutex_;
  std::condition_variable_any wake_;
  std::condition_variable idle_;
  const Job* job_ = nullptr;
  int count_ = 0;
  std::atomic<int> next_ = 0;
  int vacancies_ = 0;  ///< How many more threads may join the current run.
  int busy_ = 0;
  std::vector<std::jthread> threads_;
};

/// The cores that this process may run on.
int usable_cores();

}  // namespace framefuse
