#include "framefuse/batch.hpp"

#include <gmock/gmock.h>
#include <unistd.h>

#include <algorithm>
#include <fstream>
#include <future>
#include <thread>

#include "pipeline/batch/batch_shares.hpp"

namespace framefuse {
namespace {

namespace fs = std::filesystem;

TEST(Shares, GiveEachCoreAJobAndALargeFileMoreCores) {
  const Shares many({}, 16, 200);
  EXPECT_EQ(many.jobs, 16);
  EXPECT_EQ(many.cores_for(1, 200), 1);
  EXPECT_EQ(many.cores_for(100, 200), 8);
  EXPECT_EQ(many.cores_for(0, 0), 1);
  const Shares few({}, 16, 3);
  EXPECT_EQ(few.jobs, 3);
  EXPECT_EQ(few.cores_for(1, 200), 6);
  PipelineSettings one_at_a_time;
  one_at_a_time.jobs = 1;
  EXPECT_EQ(Shares(one_at_a_time, 16, 200).cores_for(1, 200), 16);
}

TEST(MemoryGate, HoldsJobsWithinTheBoundAndLetsALargerOneRunAlone) {
  MemoryGate gate(100);
  std::atomic<std::size_t> held = 0;
  const auto job = [&](std::size_t bytes) {
    for (int round = 0; round < 200; ++round) {
      const auto ticket = gate.enter(bytes, {});
      EXPECT_LE(held += bytes, std::max<std::size_t>(bytes, 100));
      std::this_thread::yield();
      held -= bytes;
    }
  };
  const std::array threads{std::jthread(job, 30), std::jthread(job, 40), std::jthread(job, 50),
                           std::jthread(job, 500)};
}

TEST(MemoryGate, AStopEndsTheWait) {
  MemoryGate gate(100);
  const auto ticket = gate.enter(60, {});
  EXPECT_TRUE(gate.has_room(40));
  EXPECT_FALSE(gate.has_room(41));
  std::stop_source stop;
  auto waiting = std::async(std::launch::async, [&] { return gate.enter(41, stop.get_token()); });
  stop.request_stop();
  EXPECT_THROW(waiting.get(), Error);
}

class Batches : public testing::Test {
 protected:
  static constexpr int files = 24;

  Batches() {
    fs::create_directories(batch.inputs.front());
    for (int number = 0; number < files; ++number) {
      std::ofstream(batch.inputs.front() / (std::to_string(number) + ".pgm"))
          << "P5 2 1 255\n"
          << static_cast<char>(number) << '\0';
    }
  }
  ~Batches() override {
    std::error_code ignored;
    fs::remove_all(root, ignored);
  }

  fs::path root = fs::temp_directory_path() / ("framefuse-batch-test-" + std::to_string(getpid()));
  Batch batch{{root / "in"}, root / "out"};
  Config config{.filters = {"invert"}, .settings = {"pipeline.jobs=4"}};
};

TEST_F(Batches, TellOfEachFileOnceOnTheCallersThread) {
  std::vector<fs::path> told;
  const auto on_file = [&, caller = std::this_thread::get_id()](const BatchFile& file) {
    EXPECT_EQ(std::this_thread::get_id(), caller);
    told.push_back(file.output);
  };
  const BatchReport report = run_batch(config, batch, {.on_file = on_file});
  ASSERT_EQ(report.files.size(), files);
  EXPECT_EQ(told.size(), files);
  for (const BatchFile& file : report.files) {
    EXPECT_EQ(file.outcome, Outcome::done) << file.error;
    EXPECT_THAT(told, testing::Contains(file.output));
    std::ifstream output(file.output);
    EXPECT_EQ(output.seekg(-2, std::ios::end).get(), 255 - std::stoi(file.input.stem()));
  }
}

TEST_F(Batches, AStopBeforeTheFirstJobLeavesEveryFile) {
  std::stop_source stop;
  const BatchControl control{.on_start = [&](const auto&) { stop.request_stop(); }, .stop = stop.get_token()};
  const BatchReport report = run_batch(config, batch, control);
  EXPECT_TRUE(report.interrupted);
  EXPECT_EQ(std::ranges::count(report.files, Outcome::left, &BatchFile::outcome), files);
  EXPECT_TRUE(fs::is_empty(batch.folder));
  EXPECT_TRUE(run_batch(config, batch, control).interrupted);
}

TEST_F(Batches, WhatACallbackThrowsEndsTheBatchAndLosesNothing) {
  EXPECT_THROW(
      run_batch(config, batch, {.on_file = [](const BatchFile&) { throw std::logic_error("enough"); }}),
      std::logic_error);
  const BatchReport report = run_batch(config, batch);
  EXPECT_GT(std::ranges::count(report.files, Outcome::skipped, &BatchFile::outcome), 0);
  EXPECT_EQ(std::ranges::count(report.files, Outcome::failed, &BatchFile::outcome), 0);
}

}  // namespace
}  // namespace framefuse
