#include "framefuse/remote.hpp"

#include <gtest/gtest.h>

#include <fstream>
#include <future>
#include <thread>

#include "tests/support/backends.hpp"

namespace framefuse::test {
namespace {

using namespace std::chrono_literals;

TEST(Remote, TakesCallsFromSeveralThreadsWhileSavesReload) {
  const ScratchFolder folder;
  const std::string file = folder.write("job.ini", "[filter.blur]\n[filter.adjust]\n");
  const auto steer = [](Remote& remote) {
    const auto each_step = [](auto work) {
      return std::async(std::launch::async, [work] {
        for (int step = 1; step <= 20; ++step) work(std::to_string(step));
      });
    };
    std::array workers{each_step([&](const std::string& step) { remote.set("blur", "sigma", step); }),
                       each_step([&](const std::string& step) {
                         remote.set("adjust", "hue", step);
                         remote.save();
                       }),
                       each_step([&](const std::string&) {
                         EXPECT_TRUE(remote.compare(60s).value().after.starts_with("\xFF\xD8"));
                         EXPECT_EQ(remote.tuning().filters.size(), 2U);
                         EXPECT_GE(remote.progress().frames, 0);
                       })};
    for (std::future<void>& worker : workers) worker.get();
    remote.save();
  };

  std::stop_source stop;
  const auto attach = [&](Remote& remote) {
    return std::make_shared<std::jthread>([&] {
      EXPECT_NO_THROW(steer(remote));
      stop.request_stop();
    });
  };
  run({file,
       {},
       {"input.path=pattern", "input.size=64x48", "input.rate=100", "pipeline.preview=yes",
        "pipeline.backend=cpu"}},
      {.stop = stop.get_token(), .attach = attach});
  EXPECT_EQ((std::ostringstream() << std::ifstream(file).rdbuf()).str(),
            "[filter.blur]\nsigma = 20\n[filter.adjust]\nhue = 20\n");
}

}  // namespace
}  // namespace framefuse::test
