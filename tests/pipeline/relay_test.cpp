// A job's threads between a made-up source and sink, with seeded faults and stops at every stage.
#include "pipeline/relay.hpp"

#include <gmock/gmock.h>

#include <cstring>
#include <deque>

#include "framefuse/error.hpp"
#include "pipeline/chosen_backend.hpp"
#include "pipeline/ring.hpp"
#include "tests/support/backends.hpp"

namespace framefuse::test {
namespace {

enum class Point { read, blank, start, wait, write, finish, none };

/// Numbered frames through `invert`. Every seventh carries no picture, and the source keeps the last five
/// as a decoder keeps its references. `action` happens when `point` is passed for the `turn`-th time.
class Rig : public io::Source, public io::Sink {
 public:
  static constexpr int depth = 2;

  Rig(const std::string& backend, int frames, Point point = Point::none, int turn = 0,
      std::function<void()> action = {})
      : frames_(frames),
        point_(point),
        turn_(turn),
        action_(std::move(action)),
        stage_(std::make_unique<Tap>(*this,
                                     ChosenBackend{backend_named(backend),
                                                   backend == "cuda" ? std::optional(0) : std::nullopt, ""}),
               depth,
               std::make_shared<CompiledChain>(backend_named(backend), filters_of({"invert"}),
                                               PlanRequest{type_, type_})) {}

  Relay::Parts parts() {
    return {*this, stage_, *this, [this] { reach(Point::finish), finished = true; }, depth};
  }

  std::optional<io::Frame> read() override {
    reach(Point::read);
    if (read_ == frames_) return std::nullopt;
    const int number = read_++;
    io::Frame frame = number % 7 == 6 ? io::Frame() : ring.make_frame(type_);
    frame.time = number;
    if (frame.image) std::memset(span_of(*frame.image).data(), number % 256, span_of(*frame.image).size());
    references_.push_back(frame.slot);
    if (references_.size() > 5) references_.pop_front();
    return frame;
  }

  [[nodiscard]] io::Frame blank_frame(const io::Frame& source) const override {
    reach(Point::blank);
    io::Frame frame = ring.make_frame(type_);
    frame.time = source.time;
    return frame;
  }

  void write(io::Frame frame) override {
    reach(Point::write);
    const int number = written++;
    ASSERT_EQ(frame.time, number);
    ASSERT_EQ(frame.image.has_value(), number % 7 != 6);
    if (!frame.image) return;
    const auto pixels = span_of(*frame.image);
    ASSERT_EQ(std::ranges::count(pixels, static_cast<std::byte>(255 - number % 256)), pixels.size())
        << number;
  }

  mutable Ring ring;
  int written = 0;
  bool finished = false;

 private:
  class Tap : public Carrier {
   public:
    Tap(const Rig& rig, const ChosenBackend& backend)
        : rig_(rig), real_(backend.make_carrier(FilterStage::lanes_for(depth))) {}
    void start(int lane, CompiledChain& chain, const io::Frame& input, const io::Frame& output,
               FrameStamp stamp) override {
      real_->start(lane, chain, input, output, stamp);
      rig_.reach(Point::start);
    }
    void wait(int lane) override {
      rig_.reach(Point::wait);
      real_->wait(lane);
    }
    [[nodiscard]] std::vector<StageTime> stage_times() const override { return real_->stage_times(); }

   private:
    const Rig& rig_;
    std::unique_ptr<Carrier> real_;
  };

  void reach(Point point) const {
    if (point == point_ && passes_++ == turn_) action_();
  }

  const ImageType type_ = type_of(320, 210, "gray", full_range);
  int frames_;
  Point point_;
  int turn_;
  std::function<void()> action_;
  mutable int passes_ = 0;
  int read_ = 0;
  std::deque<std::shared_ptr<std::byte>> references_;
  FilterStage stage_;
};

using Threads = OnBackend;

TEST_P(Threads, DeliverEveryFrameInOrderInBoundedMemory) {
  Rig rig(GetParam(), 700);
  Relay relay(rig.parts(), {});
  relay.join();
  EXPECT_EQ(rig.written, 700);
  EXPECT_EQ(relay.frames(), 600);
  EXPECT_TRUE(rig.finished);
  // The references, the decoded queue, an input and an output on each lane, and one on each end.
  EXPECT_LE(rig.ring.peak_bytes(), (5 + Rig::depth + 2 * FilterStage::lanes_for(Rig::depth) + 2) * 320 * 210);
}

TEST_P(Threads, AFaultInAnyStageStopsAllAndIsThrownOnce) {
  std::mt19937 random(1);
  for (int round = 0; round < 60; ++round) {
    const auto point = static_cast<Point>(round % 6);
    const int turn = point == Point::finish ? 0 : static_cast<int>(random() % 30);
    const std::string cause = "fault " + std::to_string(round);
    // Only a fault ends the long runs.
    Rig rig(GetParam(), point == Point::finish ? 9 : 1 << 30, point, turn, [&] { throw Error(cause); });
    Relay relay(rig.parts(), {});
    EXPECT_THAT([&] { relay.join(); }, testing::ThrowsMessage<Error>(cause));
    EXPECT_FALSE(rig.finished);
  }
}

TEST_P(Threads, AStopAnywhereEndsThemWithoutAnError) {
  std::mt19937 random(2);
  for (int round = 0; round < 50; ++round) {
    std::stop_source stop;
    Rig rig(GetParam(), 1 << 30, static_cast<Point>(round % 5), static_cast<int>(random() % 30), [&] {
      stop.request_stop();
      if (round % 2 == 0) throw Error("a read or write that the stop cut short");
    });
    Relay relay(rig.parts(), stop);
    EXPECT_NO_THROW(relay.join());
    EXPECT_FALSE(rig.finished);
  }
}

TEST_P(Threads, EndWithTheirOwner) {
  Rig rig(GetParam(), 1 << 30);
  EXPECT_FALSE(Relay(rig.parts(), {}).wait_for(std::chrono::milliseconds(1)));
  EXPECT_FALSE(rig.finished);
}

FRAMEFUSE_RUN_ON(Threads, main_backend_names());

}  // namespace
}  // namespace framefuse::test
