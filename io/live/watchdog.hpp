#pragma once

#include <condition_variable>
#include <functional>
#include <mutex>
#include <thread>

#include "io/seconds.hpp"

namespace framefuse::io {

/// Stops a wait that takes too long, whatever it waits for. It may be a tenth of a second late.
class Watchdog {
 public:
  Watchdog();

  /// Requests `stop` after `seconds`, unless it is armed again or disarmed before.
  void arm(std::stop_source stop, double seconds);
  void disarm() { arm(std::stop_source(std::nostopstate), 0); }
  /// Stands still while `work` runs. Where that throws, it has to be armed again.
  void overlook(const std::function<void()>& work);

 private:
  std::mutex mutex_;
  std::stop_source guarded_{std::nostopstate};
  Clock::time_point deadline_;
  std::jthread thread_;
};

}  // namespace framefuse::io
