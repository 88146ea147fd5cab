#include "io/decode/transport_check.hpp"

#include <algorithm>
#include <utility>

namespace framefuse::io {
namespace {

using Bytes = std::span<const std::uint8_t>;

constexpr std::uint8_t sync_byte = 0x47;
/// Plain, with Blu-ray's arrival times, and with DVB's parity.
constexpr std::array<std::size_t, 3> strides{188, 192, 204};
constexpr std::size_t packets_for_sync = 5;

/// 0 where no run of packets starts here.
std::size_t find_stride(Bytes bytes) {
  for (const std::size_t stride : strides) {
    std::size_t count = 0;
    while (count < packets_for_sync && bytes[count * stride] == sync_byte) ++count;
    if (count == packets_for_sync) return stride;
  }
  return 0;
}

bool is_pes_header(Bytes payload) {
  return payload.size() >= 3 && payload[0] == 0 && payload[1] == 0 && payload[2] == 1;
}

/// At 90 kHz.
std::optional<std::int64_t> decoding_time(Bytes header) {
  if (header.size() < 19 || (header[7] & 0x80) == 0) return std::nullopt;
  const Bytes time = header.subspan((header[7] & 0x40) != 0 ? 14 : 9);
  return std::int64_t{time[0] & 0x0e} << 29 | time[1] << 22 | (time[2] >> 1) << 15 | time[3] << 7 |
         time[4] >> 1;
}

/// Whether the clock has done what no loss explains: gone back, or far ahead.
bool is_another_clock(std::optional<std::int64_t> before, std::optional<std::int64_t> now) {
  constexpr std::int64_t wrap = std::int64_t{1} << 33;
  constexpr std::int64_t longest_loss = std::int64_t{10} * 90'000;
  if (!before || !now) return false;
  const std::int64_t step = (*now - *before + wrap) % wrap;
  return step == 0 || step > longest_loss;
}

}  // namespace

void TransportCheck::feed(std::int64_t position, Bytes bytes) {
  const std::int64_t seen = position_ + std::ssize(unread_) - position;
  if (seen < 0 || seen >= std::ssize(bytes)) return;
  unread_.insert(unread_.end(), bytes.begin() + seen, bytes.end());

  Bytes rest = unread_;
  while (rest.size() >= (stride_ != 0 ? stride_ : packets_for_sync * strides.back())) {
    if (stride_ == 0) stride_ = find_stride(rest);
    if (stride_ != 0 && rest[0] != sync_byte) {
      faults_.push_back({position_, std::nullopt});
      tracks_.clear();  // Their counters would tell of the same loss.
      stride_ = 0;
      continue;
    }
    if (stride_ != 0) {
      // A capture may begin inside a packet.
      if (std::exchange(at_head_, false) && std::cmp_greater_equal(position_, stride_))
        faults_.push_back({0, std::nullopt});
      inspect(rest.first<packet_bytes>(), position_);
    }
    const std::size_t step = std::max<std::size_t>(stride_, 1);
    rest = rest.subspan(step);
    position_ += static_cast<std::int64_t>(step);
  }
  unread_.erase(unread_.begin(), unread_.end() - std::ssize(rest));
}

void TransportCheck::inspect(Packet packet, std::int64_t position) {
  const int pid = (packet[1] & 0x1f) << 8 | packet[2];
  const int counter = packet[3] & 0x0f;
  const bool marked_bad = (packet[1] & 0x80) != 0;
  const bool starts_unit = (packet[1] & 0x40) != 0;
  const bool has_adaptation = (packet[3] & 0x20) != 0;
  const bool has_payload = (packet[3] & 0x10) != 0;
  const bool announces_jump = has_adaptation && packet[4] > 0 && (packet[5] & 0x80) != 0;
  if (marked_bad) faults_.push_back({position, pid});
  if (marked_bad || announces_jump) tracks_.erase(pid);
  if (marked_bad || !has_payload) return;
  if (pid == 0 && counter == 0) {  // A file begins with its table of programs.
    for (auto& [other, track] : tracks_) track.may_restart = true;
  }

  const Bytes payload =
      packet.subspan(std::min<std::size_t>(has_adaptation ? 5 + packet[4] : 4, packet_bytes));
  const bool starts_pes = starts_unit && is_pes_header(payload);
  const auto known = tracks_.find(pid);
  if (known == tracks_.end() && !starts_pes) return;  // Tables are repeated, so their loss is none.
  Track now{.counter = counter, .time = starts_pes ? decoding_time(payload) : known->second.time};
  std::ranges::copy(packet.last(now.tail.size()), now.tail.begin());
  if (known != tracks_.end()) {
    const Track& before = known->second;
    const bool follows = counter == (before.counter + 1) % 16;
    const bool repeats = counter == before.counter && now.tail == before.tail;
    const bool is_seam =
        starts_pes && ((before.may_restart && counter == 0) || is_another_clock(before.time, now.time));
    const bool lacks_header = starts_unit && !starts_pes && payload.size() >= 3;
    if (lacks_header || !(follows || repeats || is_seam)) faults_.push_back({position, pid});
  }
  tracks_[pid] = now;
}

std::optional<TransportCheck::Fault> TransportCheck::take_fault(std::int64_t position) {
  if (faults_.empty() || faults_.front().position > position) return std::nullopt;
  const Fault fault = faults_.front();
  faults_.pop_front();
  return fault;
}

}  // namespace framefuse::io
