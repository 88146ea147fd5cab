#include "io/encode/worker.hpp"

#include <gtest/gtest.h>

#include <future>

#include "framefuse/error.hpp"

namespace framefuse::io {
namespace {

bool never() { return false; }

TEST(Worker, PassesOnAnErrorAndCarriesOn) {
  Worker worker;
  EXPECT_THROW(worker.run([] { throw Error("failed"); }, never), Error);
  int answer = 0;
  EXPECT_TRUE(worker.run([&] { answer = 1; }, never));
  EXPECT_EQ(answer, 1);
}

TEST(Worker, ATaskThatWasGivenUpOutlivesIt) {
  std::promise<void> release;
  const auto finished = std::make_shared<std::promise<void>>();
  const std::future<void> done = finished->get_future();
  const auto task = [finished, released = release.get_future().share()] {
    released.wait();
    finished->set_value();
  };
  EXPECT_FALSE(Worker().run(task, [] { return true; }));
  release.set_value();
  EXPECT_EQ(done.wait_for(std::chrono::seconds(30)), std::future_status::ready);
}

}  // namespace
}  // namespace framefuse::io
