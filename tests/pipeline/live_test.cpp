// A live run's threads, between the real sources and made-up sinks.
#include <gmock/gmock.h>

#include <fstream>
#include <thread>

#include "framefuse/error.hpp"
#include "io/live/camera_mode.hpp"
#include "io/snapshot.hpp"
#include "pipeline/live/live_relay.hpp"
#include "pipeline/ring.hpp"
#include "tests/support/backends.hpp"

namespace framefuse::test {
namespace {

using namespace std::chrono_literals;
using testing::Each;
using testing::HasSubstr;
using testing::ThrowsMessage;

constexpr int inverted_bar = 235 + 16 - 180;

int first_sample(const io::Frame& frame) {
  return *static_cast<std::uint8_t*>(frame.image.value().planes[0].data);
}

io::InputSettings pattern(std::optional<std::int64_t> frames = std::nullopt) {
  io::InputSettings settings;
  settings.path = io::pattern_path;
  settings.live = true;
  settings.size = {64, 48};
  settings.rate = 1000;
  settings.frames = frames;
  return settings;
}

struct Received {
  std::vector<int> samples;
  std::vector<double> times;
  bool finished = false;
};

class FakeSink : public io::LiveSink {
 public:
  /// Called before each write, with the token that cuts the sink off.
  using Behaviour = std::function<void(const std::stop_token&)>;

  FakeSink(ImageType type, Ring& ring, Received& received, Behaviour behaviour, std::stop_token stop)
      : type_(type),
        ring_(ring),
        received_(received),
        behaviour_(std::move(behaviour)),
        stop_(std::move(stop)) {}

  [[nodiscard]] const ImageType& type() const override { return type_; }
  [[nodiscard]] io::Frame blank_frame() const override { return ring_.make_frame(type_); }
  void open() override {}
  void write(io::Frame frame) override {
    if (behaviour_) behaviour_(stop_);
    received_.samples.push_back(first_sample(frame));
    received_.times.push_back(frame.time);
  }
  std::filesystem::path finish() override {
    received_.finished = true;
    return {};
  }

 private:
  ImageType type_;
  Ring& ring_;
  Received& received_;
  Behaviour behaviour_;
  std::stop_token stop_;
};

void stall(const std::stop_token& stop) {
  while (!stop.stop_requested()) std::this_thread::sleep_for(1ms);
}

void fail(const std::stop_token& /*stop*/) { throw Error("the disk is full"); }

/// The pattern through `invert`.
struct LiveRig {
  explicit LiveRig(const io::InputSettings& settings) : source(settings, ring, stop.get_token()) {}

  [[nodiscard]] std::shared_ptr<CompiledChain> make_chain() const {
    return std::make_shared<CompiledChain>(backend, filters_of({"invert"}),
                                           PlanRequest{source.info().type, source.info().type});
  }

  Received& add_output(const FakeSink::Behaviour& behaviour = {}, const char* format = "yuv420p") {
    ImageType type = source.info().type;
    type.format = find_pixel_format(format);
    Received& log = received.emplace_back();
    io::OutputSettings pipe;
    pipe.path = "-";
    outputs.emplace_back(pipe, [&](std::stop_token token) {
      return std::make_unique<FakeSink>(type, ring, log, behaviour, std::move(token));
    });
    return log;
  }

  LiveRelay start() { return {{source, stage, outputs}, stop}; }

  std::stop_source stop;
  Ring ring;
  io::LiveSource source;
  std::shared_ptr<Backend> backend = make_cpu_backend(2);
  FilterStage stage{make_cpu_carrier(), 1, make_chain()};
  std::list<Received> received;
  std::list<LiveOutput> outputs;
};

TEST(Live, EveryFrameIsDeliveredFilteredOrCountedAsDropped) {
  LiveRig rig(pattern(200));
  rig.add_output([](auto&) { std::this_thread::sleep_for(5ms); });
  rig.add_output({}, "yuyv422");
  LiveRelay relay = rig.start();
  while (!relay.wait_for(2ms)) {
    rig.stage.replace_chain(rig.make_chain());
    EXPECT_LE(relay.figures(LatencyLog::Span::recent).outputs.front().frames, 200);
  }
  relay.join();
  const LiveFigures figures = relay.figures(LatencyLog::Span::whole_run);
  EXPECT_EQ(std::ssize(rig.received.front().times) + figures.dropped, 200);
  for (const Received& output : rig.received) {
    EXPECT_THAT(output.samples, Each(inverted_bar));
    EXPECT_TRUE(std::ranges::is_sorted(output.times));
    EXPECT_DOUBLE_EQ(output.times.back(), 0.199) << "the newest frame wins";
    EXPECT_TRUE(output.finished);
  }
}

TEST(Live, StalledAndFailedOutputsHoldUpNoOtherAndNoMemory) {
  LiveRig rig(pattern(300));
  rig.add_output(stall);
  rig.add_output(fail);
  const Received& healthy = rig.add_output();
  LiveRelay relay = rig.start();
  relay.join();
  EXPECT_DOUBLE_EQ(healthy.times.back(), 0.299);
  const LiveFigures figures = relay.figures(LatencyLog::Span::whole_run);
  EXPECT_EQ(figures.dropped, 300);
  EXPECT_EQ(figures.outputs.at(1).failure, "the disk is full");
  EXPECT_LE(rig.ring.peak_bytes(), 16 * 64 * 48 * 2);
}

TEST(Live, TheRunFailsWithItsLastOutput) {
  LiveRig rig(pattern());
  rig.add_output(fail);
  rig.add_output(fail);
  LiveRelay relay = rig.start();
  EXPECT_THAT([&] { relay.join(); }, ThrowsMessage<Error>("the disk is full"));
}

TEST(Live, AStopAtAnyMomentFinishesTheOutputs) {
  for (int moment = 0; moment < 20; ++moment) {
    LiveRig rig(pattern());
    const Received& output = rig.add_output();
    LiveRelay relay = rig.start();
    std::this_thread::sleep_for(moment * 300us);
    rig.stop.request_stop();
    relay.join();
    EXPECT_TRUE(output.finished);
  }
}

TEST(Live, ASeekFromAnotherThreadMovesAFileAndTimeKeepsRising) {
  io::InputSettings settings;
  settings.path = testing::TempDir() + "framefuse-seek-" + std::to_string(getpid()) + ".y4m";
  settings.live = settings.loop = true;
  std::ofstream file(settings.path);
  file << "YUV4MPEG2 W2 H2 F50:1 Cmono\n";
  for (int number = 0; number < 250; ++number) file << "FRAME\n" << std::string(4, static_cast<char>(number));
  file.close();
  Ring ring;
  io::LiveSource source(settings, ring, {});
  const auto read_after_seek = [&](double seconds) {
    std::jthread([&] { source.seek(seconds); }).join();
    return source.read().value();
  };
  EXPECT_EQ(first_sample(source.read().value()), 0);
  EXPECT_EQ(first_sample(read_after_seek(4)), 200);
  EXPECT_DOUBLE_EQ(source.position(), 4);
  EXPECT_EQ(first_sample(read_after_seek(1)), 50);
  const io::Frame past_the_end = read_after_seek(99);
  EXPECT_EQ(first_sample(past_the_end), 0);
  EXPECT_DOUBLE_EQ(past_the_end.time, 0.06);
  std::filesystem::remove(settings.path);
}

TEST(Live, AnInputThatReturnsWithAnotherSizeKeepsItsFields) {
  io::InputSettings settings;
  settings.path = testing::TempDir() + "framefuse-fields-" + std::to_string(getpid()) + ".y4m";
  settings.live = true;
  const auto write_stripes = [&](int rows) {
    std::ofstream file(settings.path);
    file << "YUV4MPEG2 W16 H" << rows << " F50:1 Ib Cmono\nFRAME\n";
    for (int row = 0; row < rows; ++row) file << std::string(16, row % 2 == 0 ? 20 : 120);
  };
  write_stripes(16);
  Ring ring;
  io::LiveSource source(settings, ring, {});
  write_stripes(32);
  source.seek(0);
  const io::Frame frame = source.read().value();
  EXPECT_EQ(frame.image.value().type.height, 16);
  EXPECT_TRUE(frame.image.value().interlaced);
  EXPECT_TRUE(frame.image.value().bottom_field_first);
  EXPECT_EQ(first_sample(frame), 20);
  std::filesystem::remove(settings.path);
}

/// Takes longer than the input may, first to start and then to refuse each picture.
class SlowGpu : public io::Gpu {
 public:
  static constexpr double timeout = 1;

  std::shared_ptr<std::byte> acquire(std::size_t bytes) override { return ring_.acquire(bytes); }
  std::shared_ptr<io::GpuLane> take_lane() override { return nullptr; }
  [[nodiscard]] std::size_t spare_bytes() const override { return 0; }
  std::string jpeg_obstacle() override { return {}; }
  bool has_jpeg_hardware() override { return delay(), true; }
  bool decode_jpeg(std::span<const std::uint8_t> /*file*/, const Image& /*to*/) override {
    return delay(), false;
  }
  std::vector<std::uint8_t> encode_jpeg(const Image& /*from*/, std::span<const std::uint8_t> /*model*/,
                                        bool /*optimal_tables*/) override {
    return {};
  }

  int delays = 0;

 private:
  void delay() {
    ++delays;
    std::this_thread::sleep_for(std::chrono::duration<double>(2.3 * timeout));
  }

  Ring ring_;
};

TEST(Live, ASlowGpuDoesNotTimeTheInputOut) {
  Ring ring;
  const ScratchFolder folder;
  const auto gpu = std::make_shared<SlowGpu>();
  std::promise<std::shared_ptr<io::Gpu>> started;
  started.set_value(gpu);
  io::InputSettings settings;
  settings.path =
      "file://" + folder.write("camera.jpg", io::encode_jpeg(io::make_jpeg_frame(64, 48, ring), nullptr));
  settings.live = true;
  settings.timeout = SlowGpu::timeout;
  settings.gpu = started.get_future();
  io::LiveSource source(settings, ring, {});
  EXPECT_EQ(source.read().value().image.value().type.width, 64);
  EXPECT_EQ(gpu->delays, 2);
}

TEST(LatencyLog, GivesPercentilesOfTheRunAndOfItsLatestFrames) {
  LatencyLog log;
  for (int milliseconds = 1000; milliseconds > 0; --milliseconds) log.add(milliseconds / 1000.0);
  EXPECT_NEAR(log.percentiles(LatencyLog::Span::whole_run).p50, 0.5025, 0.0025);
  EXPECT_NEAR(log.percentiles(LatencyLog::Span::whole_run).p99, 0.995, 0.005);
  EXPECT_NEAR(log.percentiles(LatencyLog::Span::recent).p50, 0.151, 0.001);
}

TEST(CameraMode, ReachesTheWantedSizeAndRateAtTheLeastCost) {
  const io::CameraFormat* raw = &io::camera_format("yuyv");
  const io::CameraFormat* jpeg = &io::camera_format("mjpeg");
  const std::vector<io::CameraMode> webcam{{jpeg, {640, 480}, 30},   {raw, {640, 480}, 29.97},
                                           {raw, {1920, 1080}, 5},   {jpeg, {1920, 1080}, 60},
                                           {jpeg, {1920, 1080}, 30}, {jpeg, {3840, 2160}, 30}};
  const auto chosen = [&](std::optional<io::PictureSize> size, std::optional<double> rate,
                          const char* format = "") {
    io::InputSettings wanted;
    wanted.size = size;
    wanted.rate = rate;
    wanted.format = format;
    return to_string(io::choose_mode(webcam, wanted));
  };
  EXPECT_EQ(chosen({}, {}), "mjpeg 1920x1080 at 30 fps");
  EXPECT_EQ(chosen({}, 60), "mjpeg 1920x1080 at 60 fps");
  EXPECT_EQ(chosen({}, 5), "yuyv 1920x1080 at 5 fps");
  EXPECT_EQ(chosen({{640, 480}}, 30), "yuyv 640x480 at 29.97 fps");
  EXPECT_EQ(chosen({}, {}, "yuyv"), "yuyv 640x480 at 29.97 fps");
  EXPECT_THAT(
      [&] {
        chosen({{1920, 1080}}, 30, "yuyv");
      },
      ThrowsMessage<ConfigError>(HasSubstr("yuyv: 640x480@29.97 1920x1080@5")));
}

}  // namespace
}  // namespace framefuse::test
