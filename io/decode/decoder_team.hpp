#pragma once

#include <functional>
#include <thread>
#include <vector>

#include "io/decode/piece_queue.hpp"
#include "io/decode/video_decoder.hpp"

namespace framefuse::io {

/// Several decoders, each on a thread of its own, that take turns at the pieces of one stream.
class DecoderTeam {
 public:
  struct Parts {
    VideoDecoder& lead;  ///< Has decoded the stream so far, and goes on to the next split point.
    bool lead_goes_on = true;
    std::vector<std::unique_ptr<VideoDecoder>> others;
    std::shared_ptr<Gpu> gpu;  ///< Where pictures wait; null for the ring.
    std::size_t most_pictures = 1;
    /// Told of a decoder after each of its pieces, on its thread.
    std::function<void(const VideoDecoder&)> after_piece;
  };

  explicit DecoderTeam(Parts parts);
  DecoderTeam(const DecoderTeam&) = delete;
  DecoderTeam& operator=(const DecoderTeam&) = delete;
  ~DecoderTeam();

  /// `split` is what SplitPoints says of the packet. Null ends the stream.
  void send(const AVPacket* packet, Split split);
  /// Null where it needs a packet, or has `ended`; with `read_ahead`, also where it could use one.
  FramePtr receive(bool read_ahead);
  [[nodiscard]] bool ended() const { return !current_ && queue_.empty(); }
  [[nodiscard]] std::int64_t damaged() const { return queue_.damaged(); }

 private:
  /// After an open split point, the piece before it still decodes the pictures that play before that point.
  struct Overlap {
    PieceQueue::PiecePtr earlier;
    std::int64_t pts = 0;
    std::vector<PacketPtr> unsent{};  ///< Of use to it only if such a picture follows them.
    int packets = 0;
  };

  void start(VideoDecoder& decoder, std::unique_ptr<VideoDecoder> owned, PieceQueue::Claim first);
  void work(VideoDecoder& decoder, PieceQueue::Claim claim);
  bool decode(VideoDecoder& decoder, const PieceQueue::Claim& claim);
  void end_overlap();

  Parts parts_;
  PieceQueue queue_;
  PieceQueue::PiecePtr current_;
  int current_packets_ = 0;
  std::optional<Overlap> overlap_;
  std::vector<std::jthread> threads_;
};

}  // namespace framefuse::io
