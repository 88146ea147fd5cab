#include "app/stop_signals.hpp"

#include <semaphore.h>

#include <atomic>
#include <csignal>
#include <cstdint>
#include <ctime>

namespace framefuse::app {
namespace {

/// `timeout` signals its child and then the whole group. Signals this close together count as one.
constexpr std::int64_t echo_milliseconds = 100;

// A handler may post a semaphore, but may not run a stop's callbacks; a thread does that for it.
sem_t wake_up;
std::atomic<std::int64_t> first_signal_at{-1};

void on_signal(int number) {
  timespec time{};
  clock_gettime(CLOCK_MONOTONIC, &time);
  const std::int64_t now = std::int64_t{time.tv_sec} * 1000 + time.tv_nsec / 1'000'000;
  if (std::int64_t first = -1; first_signal_at.compare_exchange_strong(first, now)) {
    sem_post(&wake_up);
  } else if (number != SIGHUP && now - first > echo_milliseconds) {  // The shell and the kernel each hang up.
    std::signal(number, SIG_DFL);
    std::raise(number);
  }
}

void handle_with(void (*handler)(int)) {
  struct sigaction action {};
  action.sa_handler = handler;
  action.sa_flags = SA_RESTART;
  for (const int number : {SIGINT, SIGTERM}) sigaction(number, &action, nullptr);
  struct sigaction hang_up {};
  sigaction(SIGHUP, nullptr, &hang_up);
  if (hang_up.sa_handler != SIG_IGN) sigaction(SIGHUP, &action, nullptr);  // nohup ignores it.
}

}  // namespace

StopSignals::StopSignals() {
  sem_init(&wake_up, 0, 0);
  first_signal_at = -1;
  waiter_ = std::jthread([this] {
    while (sem_wait(&wake_up) != 0) {
    }
    if (first_signal_at >= 0) stop_.request_stop();
  });
  handle_with(on_signal);
}

StopSignals::~StopSignals() {
  handle_with(SIG_DFL);
  sem_post(&wake_up);
  waiter_.join();
  sem_destroy(&wake_up);
}

}  // namespace framefuse::app
