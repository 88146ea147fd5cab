#include "io/baggage.hpp"

#include <algorithm>

#include "io/media.hpp"

namespace framefuse::io {

Frame share_frame(const Frame& frame) {
  const Baggage& baggage = *frame.baggage;
  Frame shared = frame;
  shared.baggage =
      std::make_shared<Baggage>(Baggage{baggage.pts, baggage.duration, baggage.scan, baggage.captions, {}});
  for (const PacketPtr& packet : baggage.packets)
    shared.baggage->packets.emplace_back(allocated(av_packet_clone(packet.get())));
  return shared;
}

Frame supersede(Frame older, Frame newer) {
  constexpr std::ptrdiff_t most_packets = 256;
  std::vector<PacketPtr> packets = std::move(older.baggage->packets);
  packets.erase(packets.begin(), packets.end() - std::min(std::ssize(packets), most_packets));
  std::ranges::move(newer.baggage->packets, std::back_inserter(packets));
  Frame& kept = newer.image ? newer : older;
  kept.baggage->packets = std::move(packets);
  return std::move(kept);
}

}  // namespace framefuse::io
