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

/// Each job waits for all the others, so this ends only if every thread wakes and no caller waits its turn.
TEST(ThreadPool, CallersAndWorkersAllRunAtOnce) {
  ThreadPool pool(3);
  for (int round = 0; round < 20; ++round) {
    std::latch all_started(4);
    std::atomic<int> finished = 0;
    const auto call = [&] {
      pool.run(2, [&](int /*index*/, int /*worker*/) {
        all_started.arrive_and_wait();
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
