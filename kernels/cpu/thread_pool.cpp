#include "kernels/cpu/thread_pool.hpp"

#include <sched.h>

#include <algorithm>

namespace framefuse {

ThreadPool::ThreadPool(int size) {
  for (int worker = 1; worker < size; ++worker) {
    threads_.emplace_back([this, worker](const std::stop_token& stop) { serve(stop, worker); });
  }
}

void ThreadPool::run(int count, const Job& job) {
  const std::lock_guard turn(turn_);
  std::unique_lock lock(mutex_);
  job_ = &job;
  count_ = count;
  next_ = 0;
  vacancies_ = std::min(count, size()) - 1;
  lock.unlock();
  if (count > 1) wake_.notify_all();
  take_jobs(0);
  lock.lock();
  vacancies_ = 0;  // A thread that a busy machine has not woken yet is not waited for.
  idle_.wait(lock, [this] { return busy_ == 0; });
}

void ThreadPool::serve(const std::stop_token& stop, int worker) {
  std::unique_lock lock(mutex_);
  while (wake_.wait(lock, stop, [this] { return vacancies_ > 0; })) {
    --vacancies_;
    ++busy_;
    lock.unlock();
    take_jobs(worker);
    lock.lock();
    vacancies_ = 0;
    if (--busy_ == 0) idle_.notify_one();
  }
}

void ThreadPool::take_jobs(int worker) {
  for (int index = next_++; index < count_; index = next_++) (*job_)(index, worker);
}

int usable_cores() {
  cpu_set_t cores;
  if (sched_getaffinity(0, sizeof cores, &cores) == 0) return CPU_COUNT(&cores);
  return static_cast<int>(std::max(1U, std::thread::hardware_concurrency()));
}

}  // namespace framefuse
