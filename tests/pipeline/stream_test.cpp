#include <gmock/gmock.h>

#include <cstring>
#include <fstream>
#include <thread>

#include "framefuse/framefuse.hpp"
#include "kernels/code_cache.hpp"
#include "pipeline/ring.hpp"
#include "pipeline/save_watcher.hpp"
#include "tests/support/backends.hpp"

namespace framefuse::test {
namespace {

class Streams : public OnBackend {
 protected:
  [[nodiscard]] Stream open(Config config) const {
    config.settings.emplace_back(GetParam() == "cuda" ? "pipeline.backend=cuda" : "pipeline.backend=cpu");
    return {config, type_, type_};
  }

  static void push(Stream& stream, int value) {
    Frame frame = stream.acquire();
    std::memset(span_of(frame.image()).data(), value, span_of(frame.image()).size());
    frame.time = value;
    stream.push(std::move(frame));
  }

  static int value_of(const Frame& frame) {
    EXPECT_EQ(span_of(frame.image()).front(), span_of(frame.image()).back());
    return static_cast<int>(span_of(frame.image()).front());
  }

  /// Sends frames of 100 until the result is no longer `old`; the test's time-out ends a wait in vain.
  static int next_change(Stream& stream, int old) {
    for (int tries = 0; tries < 60000; ++tries) {
      push(stream, 100);
      if (const int value = value_of(stream.receive().value()); value != old) return value;
      std::this_thread::sleep_for(std::chrono::milliseconds(1));
    }
    return old;
  }

  const ImageType type_ = image_type(101, 33, "gray", {.full_range = true});
};

TEST_P(Streams, GiveFramesBackInOrderAndHoldAFastPusherBack) {
  Stream stream = open({.filters = {"invert"}});
  std::atomic<int> pushed = 0;
  const std::jthread pusher([&] {
    for (; pushed < 250; ++pushed) push(stream, pushed);
    stream.close();
  });
  int received = 0;
  for (; const std::optional<Frame> frame = stream.receive(); ++received) {
    EXPECT_EQ(value_of(*frame), 255 - received);
    EXPECT_EQ(frame->time, received);
    EXPECT_LE(pushed, received + 1 + stream.capacity());
  }
  EXPECT_EQ(received, 250);
}

TEST_P(Streams, OneThreadCanFillThemToCapacity) {
  std::optional<Frame> kept;
  {
    Stream stream = open({.filters = {"invert"}});
    for (int value = 0; value < stream.capacity(); ++value) push(stream, value);
    kept = stream.receive();
    stream.close();
    EXPECT_THROW(push(stream, 0), Error);
  }
  EXPECT_EQ(value_of(kept.value()), 255);
}

TEST_P(Streams, ReloadOnSaveAndCompileOnlyNewCode) {
  const ScratchFolder folder;
  const auto kernel = [](const std::string& value) {
    return "PARAM(gain, 1, 0, 2)\nPixel apply(Pixel p, Context c) { return " + value + "; }\n";
  };
  folder.write("k.cu", kernel("p * c.gain"));
  const std::string ini = "[filter.kernel]\nfile = k.cu\n";
  Stream stream = open({.file = folder.write("job.ini", ini), .settings = {"pipeline.watch=yes"}});
  EXPECT_EQ(next_change(stream, -1), 100);

  const std::int64_t compilations = compilation_count();
  folder.write("job.ini", ini + "gain = 0.5\n");
  EXPECT_EQ(next_change(stream, 100), 50);
  EXPECT_EQ(compilation_count(), compilations);

  folder.write("k.cu", kernel("broken"));
  std::filesystem::rename(folder.write("k.cu.new", kernel("p * c.gain + 0.2")), folder.path() / "k.cu");
  EXPECT_EQ(next_change(stream, 50), 101);

  folder.write("job.ini", "[filter.kernel]\nfile = later.cu\n");
  folder.write("later.cu", kernel("1 - p"));
  EXPECT_EQ(next_change(stream, 101), 155);
}

FRAMEFUSE_RUN_ON(Streams, main_backend_names());

TEST(SaveWatcher, WaitsForAWriterToFinishAndFollowsLinks) {
  const ScratchFolder real;
  const ScratchFolder other;
  const std::string file = real.write("job.ini", "");
  std::filesystem::create_symlink(file, other.path() / "link.ini");
  SaveWatcher watcher;
  watcher.watch({other.path() / "link.ini"});

  real.write("job.ini", "saved once");
  std::ofstream writer(file);
  writer << "half" << std::flush;
  std::atomic<bool> closing = false;
  const std::jthread finisher([&] {
    std::this_thread::sleep_for(std::chrono::milliseconds(100));
    closing = true;
    writer.close();
  });
  EXPECT_EQ(watcher.wait({}), SaveWatcher::Change::saved);
  EXPECT_TRUE(closing);
  EXPECT_FALSE(watcher.touched_again());

  real.write("notes.txt", "");
  EXPECT_EQ(watcher.wait({}), SaveWatcher::Change::neighbour_saved);
  const std::jthread waiting(
      [&](const std::stop_token& stop) { EXPECT_EQ(watcher.wait(stop), SaveWatcher::Change::stopped); });
}

}  // namespace
}  // namespace framefuse::test
