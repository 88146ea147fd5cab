#pragma once

#include <exception>
#include <future>
#include <stop_token>

namespace framefuse {

/// Runs a job's threads so that the first to fail stops the others, and only its error is reported.
class FirstError {
 public:
  explicit FirstError(std::stop_source stop) : stop_(std::move(stop)) {}

  /// `after` runs on the same thread, whether `work` has failed or not. A thread that cannot start stops
  /// the others too.
  template <class Work, class After = void (*)()>
  std::future<void> launch(
      Work work, After after = [] {}) {
    try {
      return std::async(std::launch::async, [this, work, after] {
        try {
          work();
        } catch (...) {
          // What fails after a stop is its effect, not a cause.
          if (stop_.request_stop()) error_ = std::current_exception();
        }
        after();
      });
    } catch (...) {
      stop_.request_stop();
      throw;
    }
  }

  /// Once the threads have ended.
  void rethrow() const {
    if (error_) std::rethrow_exception(error_);
  }

 private:
  std::stop_source stop_;
  std::exception_ptr error_;
};

}  // namespace framefuse
