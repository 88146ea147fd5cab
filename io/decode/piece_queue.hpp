#pragma once

#include <condition_variable>
#include <deque>
#include <exception>
#include <memory>
#include <mutex>
#include <optional>

#include "io/decode/split_points.hpp"

namespace framefuse::io {

/// The pieces of a video stream between the one thread that reads it and the threads that decode them.
/// Packets go in and pictures come out in the stream's order.
class PieceQueue {
 public:
  struct Piece;
  using PiecePtr = std::shared_ptr<Piece>;

  struct Limits {
    std::size_t pieces = 1;
    std::size_t pictures = 1;  ///< Decoded and waiting; the first piece may always add a few.
  };

  explicit PieceQueue(Limits limits) : limits_(limits) {}

  // For the reader.

  /// `start` is none for the piece that a decoder is in the middle of; that one counts as claimed.
  PiecePtr open(Split start);
  void add(Piece& piece, PacketPtr packet);
  void close(Piece& piece);
  /// Whether more packets would keep more decoders busy, within the limits.
  [[nodiscard]] bool has_room() const;
  /// Waits for the next picture. Null where it needs more packets, or no piece is left. Throws what a
  /// decoder has thrown.
  FramePtr take_picture();
  [[nodiscard]] bool empty() const;
  /// In the pictures that have been taken.
  [[nodiscard]] std::int64_t damaged() const;

  // For the decoders. After `cancel`, these return at once with nothing.

  struct Claim {
    PiecePtr piece;  ///< Null where no more will come.
    Split start = Split::none;
  };
  /// A `reserve` gets a piece only while all the others are busy, so only where decoding is the limit.
  Claim claim(bool reserve);
  /// Null after the piece's last.
  PacketPtr next_packet(Piece& piece);
  /// Waits for room. `damaged` is what was found since the picture before; `picture` may be null.
  void deliver(Piece& piece, FramePtr picture, std::int64_t damaged);
  void finish(Piece& piece);
  [[nodiscard]] bool is_first(const Piece& piece) const;

  /// No more pieces will be opened.
  void end();
  void cancel(std::exception_ptr cause = nullptr);
  [[nodiscard]] bool cancelled() const;

 private:
  [[nodiscard]] PiecePtr unclaimed() const;

  const Limits limits_;
  mutable std::mutex mutex_;
  std::condition_variable for_reader_;
  std::condition_variable for_claims_;
  std::deque<PiecePtr> pieces_;
  std::size_t packet_bytes_ = 0;
  std::size_t pictures_ = 0;
  int resting_ = 0;  ///< Decoders that wait for a piece or for room.
  std::int64_t damaged_ = 0;
  bool ended_ = false;
  bool cancelled_ = false;
  std::exception_ptr error_;
};

}  // namespace framefuse::io
