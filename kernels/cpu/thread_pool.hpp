#pragma once

#include <array>
#include <atomic>
#include <cstdint>
#include <functional>
#include <thread>
#include <vector>

namespace framefuse {

class ThreadPool {
 public:
  /// Must not throw. `worker` is below `size()`, and no two jobs of one run have it at once.
  using Job = std::function<void(int index, int worker)>;

  /// `size` counts the thread that calls `run`.
  explicit ThreadPool(int size);

  [[nodiscard]] int size() const { return size_; }

  /// Calls `job` for each index below `count` and waits. Several threads may do so at once, and share the
  /// others. A worker starts on the same share of the indices in every run, so it finds their data in its
  /// cache.
  void run(int count, const Job& job);

 private:
  /// The next index of one worker's share in the low half, and its end in the high half.
  struct alignas(64) Share {
    std::atomic<std::uint64_t> indices = 0;
  };

  struct alignas(64) Run {
    std::atomic<bool> is_taken = false;
    const Job* job = nullptr;
    std::vector<Share> shares;
    alignas(64) std::atomic<int> unfinished = 0;
  };

  void announce();
  void serve(const std::stop_token& stop, int worker);
  void take_jobs(Run& run, int worker) const;

  int size_;
  /// Further callers work alone: these keep the pool busy.
  std::array<Run, 8> runs_;
  alignas(64) std::atomic<int> epoch_ = 0;  ///< Changes when there is something new to do.
  std::vector<std::jthread> threads_;
};

/// The cores that this process may run on.
int usable_cores();

}  // namespace framefuse
