#include "io/encode/worker.hpp"

#include <condition_variable>
#include <deque>
#include <future>
#include <mutex>
#include <utility>

namespace framefuse::io {

struct Worker::Queue {
  std::mutex mutex;
  std::condition_variable filled;
  std::deque<std::packaged_task<void()>> tasks;  ///< An empty task ends the thread.

  void push(std::packaged_task<void()> task) {
    const std::scoped_lock lock(mutex);
    tasks.push_back(std::move(task));
    filled.notify_one();
  }

  std::packaged_task<void()> pop() {
    std::unique_lock lock(mutex);
    filled.wait(lock, [&] { return !tasks.empty(); });
    std::packaged_task<void()> task = std::move(tasks.front());
    tasks.pop_front();
    return task;
  }
};

Worker::Worker()
    : queue_(std::make_shared<Queue>()), thread_([queue = queue_] {
        for (auto task = queue->pop(); task.valid(); task = queue->pop()) task();
      }) {}

Worker::~Worker() {
  queue_->push({});
  if (left_behind_) {
    thread_.detach();
  } else {
    thread_.join();
  }
}

bool Worker::run(std::function<void()> task, const std::function<bool()>& give_up) {
  // What the task owns is released on the worker, before the caller hears that it is done.
  std::packaged_task<void()> packaged([task = std::move(task)]() mutable { std::exchange(task, nullptr)(); });
  std::future<void> done = packaged.get_future();
  queue_->push(std::move(packaged));
  while (done.wait_for(std::chrono::milliseconds(20)) != std::future_status::ready) {
    left_behind_ = give_up();
    if (left_behind_) return false;
  }
  left_behind_ = false;
  done.get();
  return true;
}

}  // namespace framefuse::io
