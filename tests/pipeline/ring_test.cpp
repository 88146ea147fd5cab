#include "pipeline/ring.hpp"

#include <gmock/gmock.h>

#include <thread>

#include "framefuse/error.hpp"
#include "pipeline/bounded_queue.hpp"

namespace framefuse {
namespace {

TEST(Ring, ReusesASlotOnceItsLastReferenceIsGone) {
  Ring ring;
  auto first = ring.acquire(1000);
  const std::byte* address = first.get();
  auto decoders_reference = first;
  first.reset();
  EXPECT_NE(ring.acquire(1000).get(), address);
  decoders_reference.reset();
  EXPECT_EQ(ring.acquire(1000).get(), address);
  EXPECT_EQ(ring.peak_bytes(), 2000);
}

TEST(Ring, GetsAnEarlierRingsSlotsPinnedButWipedAsFarAsTheStockHoldsThem) {
  int pinned = 0;
  const Ring::Pin pin = [&](void* start, std::size_t) {
    ++pinned;
    return std::shared_ptr<void>(start, [&](void*) { --pinned; });
  };
  const SlotStock stock(1500);
  {
    Ring earlier(stock);
    for (const auto& slot : {earlier.acquire(1000), earlier.acquire(1000)}) {
      Ring::ensure_pinned(slot, pin);
      std::fill_n(slot.get(), 1000, std::byte{1});
    }
  }
  EXPECT_EQ(pinned, 1);
  const auto slot = Ring(stock).acquire(900);
  Ring::ensure_pinned(slot, pin);
  EXPECT_EQ(pinned, 1);
  EXPECT_EQ(std::count(slot.get(), slot.get() + 1000, std::byte{0}), 1000);
}

TEST(Ring, PinsASlotOnceAndUnpinsItWithItsLastOwner) {
  int pinned = 0;
  const Ring::Pin pin = [&](void* start, std::size_t) {
    ++pinned;
    return std::shared_ptr<void>(start, [&](void*) { --pinned; });
  };
  std::shared_ptr<std::byte> slot;
  {
    Ring ring;
    for (int use = 0; use < 3; ++use) Ring::ensure_pinned(ring.acquire(10), pin);
    slot = ring.acquire(10);
  }
  *slot = std::byte{1};
  EXPECT_EQ(pinned, 1);
  slot.reset();
  EXPECT_EQ(pinned, 0);
  EXPECT_THROW(Ring::ensure_pinned(std::make_shared<std::byte>(), pin), Error);
}

TEST(Ring, DropsSlotsOfSizesNoLongerAskedFor) {
  Ring ring;
  for (std::size_t size = 10000; size < 10100; ++size) {
    for (int frame = 0; frame < 100; ++frame) ring.acquire(size);
  }
  EXPECT_LE(ring.peak_bytes(), 3 * 10100);
}

TEST(Ring, RefusesToGrowWithoutEnd) {
  Ring ring;
  std::vector<std::shared_ptr<std::byte>> held;
  while (held.size() < Ring::max_slots) held.push_back(ring.acquire(1));
  EXPECT_THAT([&] { ring.acquire(1); }, testing::ThrowsMessage<Error>(testing::HasSubstr("held at once")));
}

TEST(BoundedQueue, DeliversEverythingBeforeACloseAndNothingAfterACancel) {
  BoundedQueue<int> closed(2);
  const std::jthread producer([&] {
    for (int item = 0; item < 1000; ++item) closed.push(int{item});
    closed.close();
  });
  int expected = 0;
  while (const auto item = closed.pop()) ASSERT_EQ(*item, expected++);
  EXPECT_EQ(expected, 1000);

  BoundedQueue<int> cancelled(1);
  ASSERT_TRUE(cancelled.push(1));
  const std::jthread blocked([&] { EXPECT_FALSE(cancelled.push(2)); });
  cancelled.cancel();
  cancelled.close();
  EXPECT_FALSE(cancelled.pop());
}

}  // namespace
}  // namespace framefuse
