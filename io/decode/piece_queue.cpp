#include "io/decode/piece_queue.hpp"

#include <algorithm>
#include <utility>

namespace framefuse::io {
namespace {

constexpr std::size_t most_packet_bytes = std::size_t{256} << 20;
constexpr std::size_t reserve_of_first_piece = 4;

std::size_t weight_of(const AVPacket& packet) {
  constexpr std::size_t bookkeeping = 512;
  return packet.size + bookkeeping;
}

}  // namespace

struct PieceQueue::Piece {
  struct Output {
    FramePtr picture;
    std::int64_t damaged = 0;
  };

  Split start = Split::none;
  std::deque<PacketPtr> packets;
  std::deque<Output> outputs;
  std::condition_variable for_decoder;
  bool claimed = false;
  bool closed = false;
  bool starved = false;  ///< Its decoder waits for a packet.
  bool finished = false;
};

PieceQueue::PiecePtr PieceQueue::open(Split start) {
  auto piece = std::make_shared<Piece>();
  piece->start = start;
  piece->claimed = start == Split::none;
  const std::lock_guard lock(mutex_);
  pieces_.push_back(piece);
  for_claims_.notify_all();
  return piece;
}

void PieceQueue::add(Piece& piece, PacketPtr packet) {
  const std::lock_guard lock(mutex_);
  packet_bytes_ += weight_of(*packet);
  piece.packets.push_back(std::move(packet));
  if (std::exchange(piece.starved, false)) piece.for_decoder.notify_one();
}

void PieceQueue::close(Piece& piece) {
  const std::lock_guard lock(mutex_);
  piece.closed = true;
  piece.starved = false;
  piece.for_decoder.notify_one();
}

bool PieceQueue::has_room() const {
  const std::lock_guard lock(mutex_);
  return pieces_.size() <= limits_.pieces && packet_bytes_ < most_packet_bytes;
}

FramePtr PieceQueue::take_picture() {
  std::unique_lock lock(mutex_);
  while (!pieces_.empty()) {
    Piece& first = *pieces_.front();
    for_reader_.wait(lock,
                     [&] { return cancelled_ || !first.outputs.empty() || first.finished || first.starved; });
    if (error_) std::rethrow_exception(error_);
    if (first.outputs.empty()) {
      if (!first.finished) break;
      pieces_.pop_front();
      if (!pieces_.empty()) pieces_.front()->for_decoder.notify_one();
      continue;
    }
    Piece::Output output = std::move(first.outputs.front());
    first.outputs.pop_front();
    damaged_ += output.damaged;
    first.for_decoder.notify_one();
    if (pictures_-- == limits_.pictures) {
      for (const PiecePtr& piece : pieces_) piece->for_decoder.notify_one();
    }
    if (output.picture) return std::move(output.picture);
  }
  return nullptr;
}

bool PieceQueue::empty() const {
  const std::lock_guard lock(mutex_);
  return pieces_.empty();
}

std::int64_t PieceQueue::damaged() const {
  const std::lock_guard lock(mutex_);
  return damaged_;
}

PieceQueue::PiecePtr PieceQueue::unclaimed() const {
  const auto found = std::ranges::find_if(pieces_, [](const PiecePtr& piece) { return !piece->claimed; });
  return found == pieces_.end() ? nullptr : *found;
}

PieceQueue::Claim PieceQueue::claim(bool reserve) {
  std::unique_lock lock(mutex_);
  resting_ += reserve ? 0 : 1;
  for_claims_.wait(lock, [&] { return cancelled_ || (unclaimed() ? !reserve || resting_ == 0 : ended_); });
  resting_ -= reserve ? 0 : 1;
  const PiecePtr piece = cancelled_ ? nullptr : unclaimed();
  if (!piece) return {};
  piece->claimed = true;
  for_claims_.notify_all();
  return {piece, piece->start};
}

PacketPtr PieceQueue::next_packet(Piece& piece) {
  std::unique_lock lock(mutex_);
  while (!cancelled_ && piece.packets.empty() && !piece.closed) {
    piece.starved = true;
    for_reader_.notify_one();
    piece.for_decoder.wait(lock);
  }
  if (cancelled_ || piece.packets.empty()) return nullptr;
  PacketPtr packet = std::move(piece.packets.front());
  piece.packets.pop_front();
  packet_bytes_ -= weight_of(*packet);
  return packet;
}

void PieceQueue::deliver(Piece& piece, FramePtr picture, std::int64_t damaged) {
  std::unique_lock lock(mutex_);
  ++resting_;
  piece.for_decoder.wait(lock, [&] {
    return cancelled_ || pictures_ < limits_.pictures ||
           (&piece == pieces_.front().get() && piece.outputs.size() < reserve_of_first_piece);
  });
  --resting_;
  if (cancelled_) return;
  piece.outputs.push_back({std::move(picture), damaged});
  ++pictures_;
  if (&piece == pieces_.front().get()) for_reader_.notify_one();
}

void PieceQueue::finish(Piece& piece) {
  const std::lock_guard lock(mutex_);
  piece.finished = true;
  for_reader_.notify_one();
}

bool PieceQueue::is_first(const Piece& piece) const {
  const std::lock_guard lock(mutex_);
  return &piece == pieces_.front().get();
}

void PieceQueue::end() {
  const std::lock_guard lock(mutex_);
  ended_ = true;
  for_claims_.notify_all();
}

void PieceQueue::cancel(std::exception_ptr cause) {
  const std::lock_guard lock(mutex_);
  if (!std::exchange(cancelled_, true)) error_ = std::move(cause);
  for (const PiecePtr& piece : pieces_) piece->for_decoder.notify_one();
  for_claims_.notify_all();
  for_reader_.notify_one();
}

bool PieceQueue::cancelled() const {
  const std::lock_guard lock(mutex_);
  return cancelled_;
}

}  // namespace framefuse::io
