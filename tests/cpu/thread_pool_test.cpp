#include "kernels/cpu/thread_pool.hpp"

#include <gtest/gtest.h>

#include <latch>

namespace framefuse {
namespace {

TEST(ThreadPool, RunsEachJobOnceForMoreCallersThanItServes) {
  ThreadPool pool(4);
  std::array<std::jthread, 12> callers;
  for (std::jthread& caller : callers) {
    caller = std::jthread([&pool] {
      for (int count = 0; count < 200; ++count) {
        std::vector<int> calls(count);
        std::vector<std::atomic<bool>> is_busy(pool.size());
        pool.run(count, [&](int index, int worker) {
          EXPECT_FALSE(is_busy.at(worker).exchange(true));
          ++calls.at(index);
          is_busy[worker] = false;
        });
        ASSERT_EQ(calls, std::vector<int>(count, 1));
      }
    });
  }
}

/// Each job waits for all the others, so this ends only if every thread wakes.
TEST(ThreadPool, AllItsThreadsRunAtOnce) {
  ThreadPool pool(3);
  for (int round = 0; round < 20; ++round) {
    std::latch all_started(3);
    std::array<int, 3> jobs_of_worker{};
    pool.run(3, [&](int /*index*/, int worker) {
      all_started.arrive_and_wait();
      ++jobs_of_worker.at(worker);
    });
    EXPECT_EQ(jobs_of_worker, (std::array{1, 1, 1}));
  }
}

/// Only one job of each run waits for the other run: a caller does not take another's jobs, so all four
/// need not run at once.
TEST(ThreadPool, NoCallerWaitsItsTurn) {
  ThreadPool pool(3);
  for (int round = 0; round < 20; ++round) {
    std::latch both_started(2);
    std::atomic<int> finished = 0;
    const auto call = [&] {
      pool.run(2, [&](int index, int /*worker*/) {
        if (index == 0) both_started.arrive_and_wait();
        ++finished;
      });
    };
    {
      const std::jthread other(call);
      call();
    }
    EXPECT_EQ(finished, 4);
  }
}

}  // namespace
}  // namespace framefuse
