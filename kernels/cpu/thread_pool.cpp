#include "kernels/cpu/thread_pool.hpp"

#include <sched.h>

#include <algorithm>
#include <chrono>

namespace framefuse {
namespace {

/// The next pass usually comes sooner than a sleeping thread would wake, so this looks out for it first.
void await_change(const std::atomic<int>& value, int old) {
  const auto patience = std::chrono::steady_clock::now() + std::chrono::microseconds(50);
  while (value == old) {
#ifdef __x86_64__
    __builtin_ia32_pause();
#endif
    if (std::chrono::steady_clock::now() > patience) return value.wait(old);
  }
}

bool has_job(std::uint64_t indices) { return static_cast<std::uint32_t>(indices) < indices >> 32; }

}  // namespace

ThreadPool::ThreadPool(int size) : size_(std::max(size, 1)) {
  for (Run& run : runs_) run.shares = std::vector<Share>(size_);
  for (int worker = 1; worker < size; ++worker)
    threads_.emplace_back([this, worker](const std::stop_token& stop) { serve(stop, worker); });
}

void ThreadPool::run(int count, const Job& job) {
  auto* const run = count < 2 || size_ == 1 ? runs_.end() : std::ranges::find_if(runs_, [](Run& other) {
    return !other.is_taken.exchange(true);
  });
  if (run == runs_.end()) {
    for (int index = 0; index < count; ++index) job(index, 0);
    return;
  }
  run->job = &job;
  run->unfinished = count;
  const auto start_of = [&](std::uint64_t worker) { return (worker * count + size_ - 1) / size_; };
  for (int worker = 0; worker < size_; ++worker)
    run->shares[worker].indices.store(start_of(worker) | start_of(worker + 1) << 32,
                                      std::memory_order_release);
  announce();
  // This takes the shares of threads that a busy machine has not woken yet, so they are not waited for.
  take_jobs(*run, 0);
  for (int left = run->unfinished; left != 0; left = run->unfinished) await_change(run->unfinished, left);
  run->is_taken = false;
}

void ThreadPool::announce() {
  ++epoch_;
  epoch_.notify_all();
}

void ThreadPool::serve(const std::stop_token& stop, int worker) {
  const std::stop_callback wake(stop, [this] { announce(); });
  for (int seen = epoch_; !stop.stop_requested(); seen = epoch_) {
    for (std::size_t index = 0; index < runs_.size(); ++index) {
      Run& run = runs_[(index + worker) % runs_.size()];
      if (run.is_taken) take_jobs(run, worker);
    }
    await_change(epoch_, seen);
  }
}

void ThreadPool::take_jobs(Run& run, int worker) const {
  // A run lasts until its jobs are counted as finished, so whoever holds one may use `run.job`.
  int finished = 0;
  for (int other = 0; other < size_; ++other) {
    std::atomic<std::uint64_t>& share = run.shares[(worker + other) % size_].indices;
    while (has_job(share)) {
      const std::uint64_t indices = share++;
      if (!has_job(indices)) break;
      (*run.job)(static_cast<int>(static_cast<std::uint32_t>(indices)), worker);
      ++finished;
    }
  }
  if (finished > 0 && (run.unfinished -= finished) == 0) run.unfinished.notify_one();
}

int usable_cores() {
  cpu_set_t cores;
  if (sched_getaffinity(0, sizeof cores, &cores) == 0) return CPU_COUNT(&cores);
  return static_cast<int>(std::max(1U, std::thread::hardware_concurrency()));
}

}  // namespace framefuse
