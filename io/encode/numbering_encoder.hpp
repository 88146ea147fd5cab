#pragma once

#include <map>

#include "io/encode/encoder.hpp"

namespace framefuse::io {

/// The encoders that use libavcodec's own quantiser and rate control, and Xvid.
inline constexpr const char* classic_encoders =
    "mjpeg,amv,mpeg1video,mpeg2video,mpeg4,msmpeg4,msmpeg4v2,wmv1,wmv2,flv,h261,h263,h263p,rv10,rv20,snow,"
    "speedhq,libxvid";

/// Whether an encoder that has its options would take each tick of its time base for a frame, and so miss its
/// bitrate. It then needs a time base of one frame, and a NumberingEncoder.
bool needs_numbered_pictures(const AVCodecContext& encoder);

/// Gives `inner` numbers in place of times, and its packets their times back.
class NumberingEncoder : public Encoder {
 public:
  /// `time_base` is that of the pictures and the packets.
  NumberingEncoder(std::unique_ptr<Encoder> inner, AVRational time_base);

  [[nodiscard]] const AVCodecContext& context() const override { return *context_; }
  std::vector<PacketPtr> encode(FramePtr picture) override;
  std::vector<PacketPtr> drain() override { return with_times(inner_->drain()); }
  void hurry() override { inner_->hurry(); }
  [[nodiscard]] bool gave_up() const override { return inner_->gave_up(); }

 private:
  std::vector<PacketPtr> with_times(std::vector<PacketPtr> packets);
  [[nodiscard]] std::int64_t time_of(std::int64_t number) const;

  std::unique_ptr<Encoder> inner_;
  CodecPtr context_;
  std::map<std::int64_t, std::int64_t> times_;  ///< By number, from the last decoding time on.
  std::int64_t pictures_ = 0;
};

}  // namespace framefuse::io
