#include "io/live/watchdog.hpp"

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

}  // namespace framefuse::io
