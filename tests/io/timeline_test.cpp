#include "io/decode/timeline.hpp"

#include <gmock/gmock.h>

#include <vector>

namespace framefuse::io {
namespace {

using ::testing::ElementsAre;

constexpr AVRational milliseconds{1, 1000};

struct Stored {
  int track;
  std::int64_t time;
};

/// Every packet lasts 40 ms; track 2 is sparse.
std::vector<std::int64_t> closed(const std::vector<Stored>& packets) {
  JumpCloser closer;
  std::vector<std::int64_t> times;
  for (const Stored& stored : packets) {
    const PacketPtr packet = make_packet();
    packet->stream_index = stored.track;
    packet->pts = packet->dts = stored.time;
    packet->duration = 40;
    closer.close(*packet, milliseconds, stored.track == 2);
    times.push_back(packet->pts);
  }
  return times;
}

std::vector<std::int64_t> clocked(const std::vector<std::int64_t>& stored) {
  PictureClock clock(milliseconds, {25, 1}, 0);
  std::vector<std::int64_t> times;
  times.reserve(stored.size());
  for (const std::int64_t pts : stored) times.push_back(clock.next(pts, 0).pts);
  return times;
}

TEST(JumpCloser, ClosesJumpsInBothDirections) {
  EXPECT_THAT(closed({{0, 5000}, {0, 5040}, {0, 0}, {0, 40}, {0, 900000}}),
              ElementsAre(5000, 5040, 5080, 5120, 5160));
}

TEST(JumpCloser, MovesAllTracksByTheSameAmount) {
  EXPECT_THAT(closed({{0, 5000}, {0, 5040}, {0, 100}, {1, 110}, {2, 300}}),
              ElementsAre(5000, 5040, 5080, 5090, 5280));
}

TEST(JumpCloser, LeavesALatePacketFromBeforeTheJump) {
  EXPECT_THAT(closed({{0, 5000}, {1, 4960}, {0, 0}, {1, 5000}, {1, 10}}),
              ElementsAre(5000, 4960, 5040, 5000, 5050));
}

TEST(JumpCloser, KeepsAGapThatAnotherTrackFills) {
  EXPECT_THAT(closed({{0, 0}, {1, 0}, {1, 8000}, {1, 16000}, {0, 16000}}),
              ElementsAre(0, 0, 8000, 16000, 16000));
}

TEST(PictureClock, CountsWhereTimesAreMissing) {
  EXPECT_THAT(clocked({AV_NOPTS_VALUE, AV_NOPTS_VALUE, 500, AV_NOPTS_VALUE}), ElementsAre(0, 40, 500, 540));
}

TEST(PictureClock, ARepeatedTimeMovesOnlyItsOwnPicture) {
  EXPECT_THAT(clocked({0, 40, 40, 120}), ElementsAre(0, 40, 41, 120));
}

TEST(PictureClock, CarriesOnAfterARestart) {
  EXPECT_THAT(clocked({9000, 0, 100}), ElementsAre(9000, 9040, 9140));
}

}  // namespace
}  // namespace framefuse::io
