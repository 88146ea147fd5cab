// Sources and sinks together, for what needs a view of their memory or a sanitizer.

#include <gmock/gmock.h>
#include <sys/stat.h>
#include <unistd.h>

#include <atomic>
#include <cstdlib>
#include <cstring>
#include <fstream>
#include <random>
#include <thread>

#include "framefuse/error.hpp"
#include "io/codecs.hpp"
#include "io/decode/demuxer.hpp"
#include "io/file_sink.hpp"
#include "io/file_source.hpp"

namespace framefuse::io {
namespace {

namespace fs = std::filesystem;
using ::testing::Contains;
using ::testing::HasSubstr;
using ::testing::Not;
using ::testing::ThrowsMessage;

/// Slots of exactly the size asked for, so that a sanitizer sees every overrun.
class CountingMemory : public FrameMemory {
 public:
  std::shared_ptr<std::byte> acquire(std::size_t bytes) override {
    if (++acquired == fail_at) throw Error("No pinned memory is left.");
    void* slot = nullptr;
    if (posix_memalign(&slot, 4096, bytes) != 0) throw std::bad_alloc();
    std::memset(slot, 0xa5, bytes);
    ++in_use;
    return {static_cast<std::byte*>(slot), [this](std::byte* freed) {
              std::free(freed);
              --in_use;
            }};
  }

  std::atomic<int> acquired = 0;
  std::atomic<int> in_use = 0;
  int fail_at = 0;
};

std::string contents(const fs::path& path) {
  std::ifstream file(path, std::ios::binary);
  return {std::istreambuf_iterator<char>(file), {}};
}

std::string row_of(const Image& image, int plane, int y) {
  const Plane& rows = image.planes.at(plane);
  return {static_cast<const char*>(rows.data) + y * rows.pitch,
          image.type.format->row_bytes(plane, image.type.width)};
}

class Files : public ::testing::Test {
 protected:
  static constexpr int clip_frames = 12;

  void SetUp() override { fs::create_directory(folder_); }
  void TearDown() override {
    fs::remove_all(folder_);
    EXPECT_EQ(memory.in_use, 0);
  }

  [[nodiscard]] std::string path(const std::string& name) const { return folder_ / name; }
  [[nodiscard]] auto file_count() const { return std::distance(fs::directory_iterator(folder_), {}); }

  [[nodiscard]] InputSettings input(const std::string& name) const {
    InputSettings settings;
    settings.path = path(name);
    return settings;
  }

  [[nodiscard]] OutputSettings output(const std::string& name, const std::string& codec = "") const {
    OutputSettings settings;
    settings.path = path(name);
    settings.codec = codec;
    return settings;
  }

  /// Writes 4:2:0 noise as clip.y4m and returns its samples.
  std::string write_clip(int width, int height) {
    std::ofstream file(path("clip.y4m"), std::ios::binary);
    file << "YUV4MPEG2 W" << width << " H" << height << " F25:1 Ip A1:1 C420mpeg2\n";
    std::string all;
    for (int frame = 0; frame < clip_frames; ++frame) {
      std::string samples(width * height + 2 * ((width + 1) / 2) * ((height + 1) / 2), '\0');
      for (char& sample : samples) sample = static_cast<char>(random());
      file << "FRAME\n" << samples;
      all += samples;
    }
    return all;
  }

  /// With `through_blank_frames`, copies each picture as a filter would. Returns the damage.
  std::int64_t transcode(const std::string& from, const OutputSettings& to,
                         bool through_blank_frames = false) {
    FileSource source(input(from), memory, {});
    FileSink sink(to, source, false, memory, {});
    sink.open();
    while (std::optional<Frame> frame = source.read()) {
      sink.write(through_blank_frames && frame->image ? copied(*frame, sink) : *frame);
    }
    EXPECT_EQ(sink.finish(), to.path);
    return source.damaged();
  }

  template <typename Visit>
  void for_each_picture(const std::string& name, const Visit& visit) {
    FileSource source(input(name), memory, {});
    while (const std::optional<Frame> frame = source.read()) {
      if (frame->image) visit(*frame->image);
    }
  }

  std::string samples_of(const std::string& name) {
    std::string all;
    for_each_picture(name, [&](const Image& image) {
      for (int plane = 0; plane < image.type.format->plane_count(); ++plane) {
        for (int y = 0; y < image.type.format->rows(plane, image.type.height); ++y)
          all += row_of(image, plane, y);
      }
    });
    return all;
  }

  CountingMemory memory;
  std::mt19937 random{1};

 private:
  static Frame copied(const Frame& from, const FileSink& sink) {
    Frame to = sink.blank_frame(from);
    const Image& image = from.image.value();
    for (int plane = 0; plane < image.type.format->plane_count(); ++plane) {
      const Plane& rows = to.image.value().planes.at(plane);
      for (int y = 0; y < image.type.format->rows(plane, image.type.height); ++y) {
        std::ranges::copy(row_of(image, plane, y), static_cast<char*>(rows.data) + y * rows.pitch);
      }
    }
    return to;
  }

  fs::path folder_ = fs::temp_directory_path() / ("framefuse-io-" + std::to_string(getpid()));
};

TEST_F(Files, LosslessOutputsKeepEverySampleAtAnySize) {
  for (const auto& [width, height] : {std::pair{1, 1}, {2, 2}, {131, 67}, {64, 48}}) {
    const std::string samples = write_clip(width, height);
    for (OutputSettings settings : {output("out.mkv", "ffv1"), output("out.nut"), output("out.y4m")}) {
      settings.overwrite = true;
      transcode("clip.y4m", settings, true);
      EXPECT_TRUE(samples_of(fs::path(settings.path).filename()) == samples) << settings.path << ' ' << width;
    }
  }
}

TEST_F(Files, ALosslessOddPictureRepeatsItsEdgeForAnEncoderOfEvenOnes) {
  write_clip(33, 17);
  for (const bool through_blank_frames : {false, true}) {
    OutputSettings settings = output("out.mp4", "libx264");
    settings.overwrite = true;
    settings.options = {{"qp", "0", "test"}};
    transcode("clip.y4m", settings, through_blank_frames);
    std::vector<std::string> wanted;
    for_each_picture("clip.y4m", [&](const Image& image) {
      wanted.push_back(row_of(image, 0, 16) + row_of(image, 0, 16).back());
    });
    std::vector<std::string> found;
    for_each_picture("out.mp4", [&](const Image& image) { found.push_back(row_of(image, 0, 17)); });
    EXPECT_EQ(found, wanted);
  }
}

TEST_F(Files, DecodersWriteIntoOneSlotAFrameAndEncodersReadFromIt) {
  write_clip(64, 48);
  transcode("clip.y4m", output("clip.mp4"));
  EXPECT_THAT(FileSource(input("clip.mp4"), memory, {}).describe(), Not(Contains(HasSubstr("host"))));
  memory.acquired = 0;
  transcode("clip.mp4", output("out.mp4"));
  EXPECT_EQ(memory.acquired, clip_frames);
}

TEST_F(Files, APictureThatIsCroppedOnTheLeftIsAlignedForEncoders) {
  write_clip(64, 48);
  OutputSettings settings = output("clip.mp4", "libx264");
  settings.options = {{"x264-params", "crop-rect=2,0,0,0", "test"}};
  transcode("clip.y4m", settings);
  int pictures = 0;
  for_each_picture("clip.mp4", [&](const Image& image) {
    ++pictures;
    EXPECT_EQ(image.type.width, 62);
    for (const Plane& plane : image.planes) EXPECT_EQ(reinterpret_cast<std::uintptr_t>(plane.data) % 64, 0);
  });
  EXPECT_EQ(pictures, clip_frames);
}

TEST_F(Files, ASeekEndsAtTheLastKeyframeButOne) {
  write_clip(64, 48);
  for (const std::string name : {"clip.mp4", "clip.mkv"}) {
    OutputSettings settings = output(name, "libx264");
    settings.options = {{"x264-params", "keyint=3:scenecut=0:bframes=0", "test"}};
    transcode("clip.y4m", settings);
    Demuxer demuxer(input(name), {});
    constexpr int frame = AV_TIME_BASE / 25;
    demuxer.seek(std::int64_t{10} * frame);
    EXPECT_EQ(av_rescale_q(demuxer.read()->pts, demuxer.video().time_base, microseconds), 6 * frame) << name;
  }
}

TEST_F(Files, AFrameStaysAsItWasWhileLaterOnesArePaintedOverIt) {
  for (const auto& [name, level] : {std::pair{"step1.ppm", 'a'}, {"step2.ppm", 'm'}, {"step3.ppm", 'z'}}) {
    std::ofstream(path(name)) << "P6 2 2 255\n" << std::string(12, level);
  }
  transcode("step%d.ppm", output("steps.mov", "qtrle"));
  FileSource source(input("steps.mov"), memory, {});
  const std::array frames{source.read().value(), source.read().value(), source.read().value()};
  EXPECT_EQ(row_of(frames[0].image.value(), 0, 0), "aaaaaa");
  EXPECT_EQ(row_of(frames[1].image.value(), 0, 0), "mmmmmm");
}

TEST_F(Files, ALackOfMemoryAtAnyFrameIsThatErrorAndLeavesNoFile) {
  write_clip(64, 48);
  transcode("clip.y4m", output("clip.mp4"));
  for (memory.fail_at = 1; memory.fail_at <= 2 * clip_frames; ++memory.fail_at) {
    memory.acquired = 0;
    EXPECT_THAT([&] { transcode("clip.mp4", output("out.mp4"), true); },
                ThrowsMessage<Error>(HasSubstr("pinned memory")))
        << memory.fail_at;
    EXPECT_EQ(file_count(), 2);
    EXPECT_EQ(memory.in_use, 0);
  }
}

TEST_F(Files, SeededDamageGivesAWholeOutputOrAnErrorAndNoOutput) {
  write_clip(64, 48);
  int reported = 0;
  for (const std::string extension : {".mp4", ".mkv", ".ts", ".avi", ".flv"}) {
    transcode("clip.y4m", output("clip" + extension));
    for (int trial = 0; trial < 12; ++trial) {
      std::string bytes = contents(path("clip" + extension));
      for (int flip = 0; flip < 20; ++flip) bytes[random() % bytes.size()] = static_cast<char>(random());
      std::ofstream(path("bad" + extension), std::ios::binary) << bytes;
      try {
        reported += transcode("bad" + extension, output("out.mkv", "ffv1")) > 0 ? 1 : 0;
        EXPECT_FALSE(samples_of("out.mkv").empty());
        fs::remove(path("out.mkv"));
      } catch (const Error& error) {
        EXPECT_FALSE(fs::exists(path("out.mkv"))) << error.what();
      }
    }
  }
  EXPECT_GT(reported, 0);
}

TEST_F(Files, AStopEndsTheWaitForAPipeThatNobodyOpens) {
  write_clip(64, 48);
  ASSERT_EQ(mkfifo(path("pipe.nut").c_str(), 0600), 0);
  std::stop_source stop;
  FileSource source(input("clip.y4m"), memory, {});
  FileSink sink(output("pipe.nut"), source, false, memory, stop.get_token());
  const std::jthread stopper([&] {
    std::this_thread::sleep_for(std::chrono::milliseconds(100));
    stop.request_stop();
  });
  sink.open();
  EXPECT_EQ(sink.finish_partial(), "");
  EXPECT_THROW(FileSource(input("pipe.nut"), memory, stop.get_token()), Error);
}

TEST_F(Files, AStopDuringTheLastDrainGivesAPartialFile) {
  write_clip(64, 48);
  std::stop_source stop;
  FileSource source(input("clip.y4m"), memory, {});
  FileSink sink(output("out.mp4"), source, false, memory, stop.get_token());
  sink.open();
  while (std::optional<Frame> frame = source.read()) sink.write(*frame);
  stop.request_stop();
  EXPECT_EQ(sink.finish(), path("out.partial.mp4"));
  EXPECT_FALSE(sink.complete());
  EXPECT_FALSE(samples_of("out.partial.mp4").empty());
}

TEST_F(Files, AFileThatAppearsDuringTheJobIsNotReplaced) {
  write_clip(64, 48);
  FileSource source(input("clip.y4m"), memory, {});
  FileSink sink(output("out.y4m"), source, false, memory, {});
  EXPECT_EQ(file_count(), 1);
  sink.open();
  sink.write(source.read().value());
  std::ofstream(path("out.y4m")) << "another's";
  EXPECT_THROW(sink.finish(), Error);
  EXPECT_EQ(contents(path("out.y4m")), "another's");
}

TEST(Codecs, NamesThoseThatOpen) {
  EXPECT_THAT(describe_codecs(), Contains(::testing::ContainsRegex("^decoders: .*h264")));
  EXPECT_THAT(describe_codecs(), Contains(::testing::ContainsRegex("^encoders: .*ffv1")));
}

}  // namespace
}  // namespace framefuse::io
