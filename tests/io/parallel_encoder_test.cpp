#include "io/encode/parallel_encoder.hpp"

#include <gtest/gtest.h>

#include <atomic>
#include <numeric>
#include <thread>

#include "framefuse/error.hpp"

namespace framefuse::io {
namespace {

constexpr int side = 64;
constexpr int picture_bytes = side * side;

/// Gives a packet with each picture's time at once, after a call of `hook`.
class EchoEncoder : public Encoder {
 public:
  explicit EchoEncoder(std::function<void(std::int64_t)> hook) : hook_(std::move(hook)) {}

  [[nodiscard]] const AVCodecContext& context() const override { return *context_; }
  std::vector<PacketPtr> encode(FramePtr picture) override {
    hook_(picture->pts);
    std::vector<PacketPtr> packets;
    packets.push_back(make_packet());
    packets[0]->pts = packets[0]->dts = picture->pts;
    return packets;
  }
  std::vector<PacketPtr> drain() override { return {}; }
  void hurry() override {}
  [[nodiscard]] bool gave_up() const override { return false; }

 private:
  std::function<void(std::int64_t)> hook_;
  CodecPtr context_ = make_codec(avcodec_find_encoder(AV_CODEC_ID_RAWVIDEO));
};

struct ParallelEncoding : testing::Test {
  /// The times of the packets that come out.
  std::vector<std::int64_t> encode(int pictures, int waiting, const std::function<void(std::int64_t)>& hook) {
    const EncoderSplit split{
        .encoders = 3, .keyframes = {10, false, 20}, .waiting_bytes = std::size_t{picture_bytes} * waiting};
    ParallelEncoder encoder([&](const std::stop_token&) { return std::make_unique<EchoEncoder>(hook); },
                            split, stop.get_token());
    std::vector<std::int64_t> times;
    const auto take = [&](const std::vector<PacketPtr>& packets) {
      for (const PacketPtr& packet : packets) times.push_back(packet->dts);
      return !packets.empty();
    };
    for (; given < pictures; ++given) {
      FramePtr picture = make_heap_frame(AV_PIX_FMT_GRAY8, side, side);
      picture->pts = given;
      take(encoder.encode(std::move(picture)));
    }
    while (take(encoder.drain())) {
    }
    gave_up = encoder.gave_up();
    return times;
  }

  static std::vector<std::int64_t> first(std::size_t count) {
    std::vector<std::int64_t> times(count);
    std::iota(times.begin(), times.end(), 0);
    return times;
  }

  std::stop_source stop;
  std::atomic<int> given = 0;
  bool gave_up = false;
};

TEST_F(ParallelEncoding, LaterRunsOvertakeTheFirstAndStillComeOutAfterIt) {
  std::atomic<bool> third_is_done = false;
  const auto hook = [&](std::int64_t time) {
    if (time == 0) third_is_done.wait(false);
    if (time != 59) return;
    third_is_done = true;
    third_is_done.notify_all();
  };
  EXPECT_EQ(encode(205, 60, hook), first(205));
  EXPECT_FALSE(gave_up);
}

TEST_F(ParallelEncoding, FinishedRunsMakeRoomForAsManyAgain) {
  std::atomic<bool> sixth_is_done = false;
  const auto hook = [&](std::int64_t time) {
    if (time == 0) {
      sixth_is_done.wait(false);
      std::this_thread::sleep_for(std::chrono::milliseconds(20));
      EXPECT_LE(given, 6 * 20);
    }
    if (time != 6 * 20 - 1) return;
    sixth_is_done = true;
    sixth_is_done.notify_all();
  };
  EXPECT_EQ(encode(205, 60, hook), first(205));
}

TEST_F(ParallelEncoding, FewPicturesWait) {
  std::atomic<int> taken = 0;
  const auto hook = [&](std::int64_t) {
    std::this_thread::sleep_for(std::chrono::microseconds(200));
    const int given_so_far = given;
    EXPECT_LE(given_so_far - ++taken, 5 + 3);  // Each encoder may hold one that it has not counted.
  };
  EXPECT_EQ(encode(200, 5, hook), first(200));
}

TEST_F(ParallelEncoding, AStopLeavesNoHole) {
  std::atomic<bool> first_is_stuck = false;
  const auto hook = [&](std::int64_t time) {
    if (time == 5) first_is_stuck = true;
    while ((time == 5 && !stop.stop_requested()) || (time == 45 && !first_is_stuck))
      std::this_thread::yield();
    if (time == 45) stop.request_stop();
  };
  EXPECT_EQ(encode(200, 60, hook), first(6));
  EXPECT_TRUE(gave_up);
}

TEST_F(ParallelEncoding, AnEncodersErrorReachesTheCaller) {
  const auto hook = [](std::int64_t time) {
    if (time == 45) throw Error("failed");
  };
  EXPECT_THROW(encode(200, 60, hook), Error);
}

}  // namespace
}  // namespace framefuse::io
