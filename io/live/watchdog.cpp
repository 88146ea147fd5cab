#include "io/live/watchdog.hpp"

#include <utility>

namespace framefuse::io {

Watchdog::Watchdog()
    : thread_([this](const std::stop_token& ended) {
        std::condition_variable_any sleep;
        std::unique_lock lock(mutex_);
        // Polling spares each frame the waking of this thread.
        while (!ended.stop_requested()) {
          sleep.wait_for(lock, ended, std::chrono::milliseconds(100), [] { return false; });
          if (Clock::now() > deadline_) guarded_.request_stop();
        }
      }) {}

void Watchdog::arm(std::stop_source stop, double seconds) {
  const std::lock_guard lock(mutex_);
  guarded_ = std::move(stop);
  deadline_ = Clock::now() + in_clock_units(seconds);
}

void Watchdog::overlook(const std::function<void()>& work) {
  std::unique_lock lock(mutex_);
  const Clock::duration left = std::exchange(deadline_, Clock::time_point::max()) - Clock::now();
  lock.unlock();
  work();
  lock.lock();
  deadline_ = Clock::now() + left;
}

}  // namespace framefuse::io
