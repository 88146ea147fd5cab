#include "io/encode/numbering_encoder.hpp"

#include <algorithm>
#include <utility>

#include "io/libav_versions.hpp"

namespace framefuse::io {

bool needs_numbered_pictures(const AVCodecContext& encoder) {
  return is_one_of(encoder.codec->name, classic_encoders) && (encoder.flags & AV_CODEC_FLAG_QSCALE) == 0 &&
         av_cmp_q(encoder.time_base, av_inv_q(encoder.framerate)) != 0;
}

NumberingEncoder::NumberingEncoder(std::unique_ptr<Encoder> inner, AVRational time_base)
    : inner_(std::move(inner)), context_(description_of(inner_->context())) {
  context_->time_base = time_base;
}

std::vector<PacketPtr> NumberingEncoder::encode(FramePtr picture) {
  times_[pictures_] = std::exchange(picture->pts, pictures_);
  ++pictures_;
  set_duration(*picture, 1);
  return with_times(inner_->encode(std::move(picture)));
}

std::vector<PacketPtr> NumberingEncoder::with_times(std::vector<PacketPtr> packets) {
  for (const PacketPtr& packet : packets) {
    const std::int64_t decoded = packet->dts != AV_NOPTS_VALUE ? packet->dts : packet->pts;
    packet->pts = time_of(packet->pts);
    packet->dts = time_of(decoded);
    times_.erase(times_.begin(), times_.lower_bound(decoded));
  }
  return packets;
}

std::int64_t NumberingEncoder::time_of(std::int64_t number) const {
  if (number >= 0) return times_.at(number);
  // With B-frames, decoding starts before the first picture.
  return times_.at(0) +
         std::min(number, av_rescale_q(number, av_inv_q(context_->framerate), context_->time_base));
}

}  // namespace framefuse::io
