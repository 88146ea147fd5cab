#include "io/decode/decoder_team.hpp"

#include <spdlog/spdlog.h>

#include <utility>

#include "io/decode/timeline.hpp"
#include "io/slot_frame.hpp"

namespace framefuse::io {
namespace {

/// An open piece costs a restart, and some pictures decoded twice.
int shortest_piece(Split next) { return next == Split::open ? 64 : 8; }

/// With `discard`, its picture is decoded for others to refer to, and not given out.
PacketPtr copy_of(const AVPacket& packet, bool discard) {
  PacketPtr copy(allocated(av_packet_clone(&packet)));
  if (discard) copy->flags |= AV_PKT_FLAG_DISCARD;
  return copy;
}

}  // namespace

DecoderTeam::DecoderTeam(Parts parts)
    : parts_(std::move(parts)),
      queue_({3 * (parts_.others.size() + 1), parts_.most_pictures}),
      current_(queue_.open(Split::none)),
      current_packets_(shortest_piece(Split::open)) {
  try {
    for (std::unique_ptr<VideoDecoder>& other : parts_.others) {
      VideoDecoder& decoder = *other;
      start(decoder, std::move(other), {});
    }
    start(parts_.lead, nullptr, {current_, Split::none});
  } catch (...) {
    queue_.cancel();
    throw;
  }
}

DecoderTeam::~DecoderTeam() { queue_.cancel(); }

void DecoderTeam::start(VideoDecoder& decoder, std::unique_ptr<VideoDecoder> owned, PieceQueue::Claim first) {
  // A decoder closes on its own thread as soon as no piece is left, since that takes NVDEC a while.
  threads_.emplace_back([this, &decoder, owned = std::move(owned), first = std::move(first)] {
    try {
      work(decoder, first);
    } catch (...) {
      queue_.cancel(std::current_exception());
    }
  });
}

void DecoderTeam::work(VideoDecoder& decoder, PieceQueue::Claim claim) {
  const bool is_lead = &decoder == &parts_.lead;
  if (!is_lead) claim = queue_.claim(false);
  for (bool is_fresh = true; claim.piece; claim = queue_.claim(is_lead && parts_.gpu)) {
    if (decoder.ended() || (claim.start == Split::open && !is_fresh)) decoder.restart();
    is_fresh = false;
    if (!decode(decoder, claim)) return;
    parts_.after_piece(decoder);
    queue_.finish(*claim.piece);
    if (is_lead && !parts_.lead_goes_on) return;
  }
}

/// False where the queue was cancelled.
bool DecoderTeam::decode(VideoDecoder& decoder, const PieceQueue::Claim& claim) {
  PieceQueue::Piece& piece = *claim.piece;
  std::int64_t damaged = decoder.damaged();
  // A discarded picture is another piece's, and here it may lack its references.
  bool is_foreign = false;
  bool foreign_is_pending = false;
  const bool reports_late = decoder.context().active_thread_type == FF_THREAD_FRAME;
  int wanted = 0;
  int given = 0;
  const auto new_damage = [&] {
    const std::int64_t before = std::exchange(damaged, decoder.damaged());
    return is_foreign || foreign_is_pending ? 0 : damaged - before;
  };
  const auto feed = [&](const AVPacket* packet) {
    is_foreign =
        packet != nullptr && (packet->flags & AV_PKT_FLAG_DISCARD) != 0 && (!reports_late || given == 0);
    foreign_is_pending = foreign_is_pending || (is_foreign && reports_late);
    decoder.send(packet);
    while (FramePtr picture = decoder.receive()) {
      // Waiting on the GPU keeps the ring small, and so spares pinning it.
      if (parts_.gpu && lies_in_slot(*picture) && memory_of(*picture) == Memory::host &&
          !queue_.is_first(piece))
        picture = copy_to(*parts_.gpu, *picture, *parts_.gpu->take_lane());
      ++given;
      queue_.deliver(piece, std::move(picture), new_damage());
      foreign_is_pending = false;
    }
    if (const std::int64_t found = new_damage(); found > 0) queue_.deliver(piece, nullptr, found);
  };

  PacketPtr keyframe;
  while (const PacketPtr packet = queue_.next_packet(piece)) {
    if (!keyframe) keyframe = copy_of(*packet, true);
    if ((packet->flags & AV_PKT_FLAG_DISCARD) == 0) ++wanted;
    feed(packet.get());
  }
  if (queue_.cancelled()) return false;

  // After draining, libavcodec would make a new NVDEC session for H.264. A keyframe pushes the last
  // pictures out as well, and keeps it.
  const AVCodecContext& codec = decoder.context();
  const bool can_push = codec.codec_id == AV_CODEC_ID_H264 && codec.active_thread_type == 0 &&
                        claim.start == Split::closed && keyframe;
  for (int pushes = 0; can_push && given < wanted && pushes <= most_reordering; ++pushes)
    feed(keyframe.get());
  if (!can_push || given != wanted) {
    while (!decoder.ended()) feed(nullptr);
  }
  spdlog::debug("decoded a piece of {} pictures: {}", given, decoder.describe());
  return true;
}

void DecoderTeam::end_overlap() {
  if (overlap_) queue_.close(*overlap_->earlier);
  overlap_.reset();
}

void DecoderTeam::send(const AVPacket* packet, Split split) {
  if (!current_ || (packet != nullptr && packet->size == 0)) return;
  const bool splits = split != Split::none && current_packets_ >= shortest_piece(split) && !overlap_;
  if (packet == nullptr || split == Split::closed) end_overlap();
  if (packet == nullptr) {
    queue_.close(*std::exchange(current_, nullptr));
    queue_.end();
    return;
  }
  if (splits) {
    overlap_ = Overlap{std::exchange(current_, queue_.open(split)), packet->pts};
    current_packets_ = 0;
    if (split == Split::closed) end_overlap();
  }
  const bool plays_earlier = overlap_ && packet->pts != AV_NOPTS_VALUE && packet->pts < overlap_->pts;
  queue_.add(*current_, copy_of(*packet, plays_earlier));
  ++current_packets_;
  if (!overlap_) return;
  overlap_->unsent.push_back(copy_of(*packet, !plays_earlier));
  if (plays_earlier) {
    for (PacketPtr& unsent : std::exchange(overlap_->unsent, {}))
      queue_.add(*overlap_->earlier, std::move(unsent));
    overlap_->packets = 0;
  } else if (++overlap_->packets > most_reordering) {
    end_overlap();
  }
}

FramePtr DecoderTeam::receive(bool read_ahead) {
  return read_ahead && current_ && queue_.has_room() ? nullptr : queue_.take_picture();
}

}  // namespace framefuse::io
