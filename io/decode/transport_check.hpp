#pragma once

#include <array>
#include <cstdint>
#include <deque>
#include <map>
#include <optional>
#include <span>
#include <vector>

namespace framefuse::io {

/// Finds the lost and garbled packets of an MPEG transport stream. libav passes over a loss of sync in
/// silence, and flags the seam of two whole files as it flags a loss.
class TransportCheck {
 public:
  struct Fault {
    std::int64_t position = 0;
    std::optional<int> pid;  ///< Empty where any track may have suffered.
  };

  /// Takes the bytes at `position` of the input. Those that it has seen, or that leave a gap, are ignored.
  void feed(std::int64_t position, std::span<const std::uint8_t> bytes);
  /// The next fault at or before `position`.
  std::optional<Fault> take_fault(std::int64_t position);

 private:
  static constexpr std::size_t packet_bytes = 188;
  using Packet = std::span<const std::uint8_t, packet_bytes>;

  struct Track {
    int counter = 0;
    std::optional<std::int64_t> time;
    bool may_restart = false;  ///< What may be the head of another file has come since its last packet.
    std::array<std::uint8_t, 16> tail{};  ///< Of its last packet, which a stream may send twice.
  };

  void inspect(Packet packet, std::int64_t position);

  std::vector<std::uint8_t> unread_;
  std::int64_t position_ = 0;  ///< Of `unread_`.
  std::size_t stride_ = 0;     ///< From packet to packet; 0 while out of sync.
  bool at_head_ = true;
  std::map<int, Track> tracks_;
  std::deque<Fault> faults_;
};

}  // namespace framefuse::io
