#pragma once

#include <stop_token>
#include <thread>

namespace framefuse::app {

/// While it lives, SIGINT and SIGTERM request a stop, and a second one kills the process. SIGHUP requests a
/// stop too, unless it is ignored. There may be only one at a time.
class StopSignals {
 public:
  StopSignals();
  ~StopSignals();
  StopSignals(const StopSignals&) = delete;
  StopSignals& operator=(const StopSignals&) = delete;

  [[nodiscard]] std::stop_token token() const { return stop_.get_token(); }

 private:
  std::stop_source stop_;
  std::jthread waiter_;
};

}  // namespace framefuse::app
