#include <algorithm>
#include <utility>

#include "io/encode/track_writer.hpp"

namespace framefuse::io {
namespace {

constexpr AVRational milliseconds{1, 1000};

CodecPtr open_encoder(const AVCodec& codec, const AVCodecContext& decoder) {
  CodecPtr encoder = make_codec(&codec);
  encoder->time_base = milliseconds;
  if (const int size = decoder.subtitle_header_size; size > 0) {  // The styles.
    encoder->subtitle_header = static_cast<std::uint8_t*>(allocated(av_mallocz(size + 1)));
    std::copy_n(decoder.subtitle_header, size, encoder->subtitle_header);
    encoder->subtitle_header_size = size;
  }
  check(avcodec_open2(encoder.get(), &codec, nullptr), "the subtitle encoder does not start");
  return encoder;
}

class SubtitleConverter : public TrackWriter {
 public:
  SubtitleConverter(const Track& track, const AVCodec& codec, Muxer& muxer)
      : muxer_(muxer),
        decoder_(track.open_decoder()),
        encoder_(open_encoder(codec, *decoder_)),
        stream_(muxer.add_stream(track, *encoder_)) {}

  void write(AVPacket& packet) override {
    if (packet.size > 0) convert(packet);
  }

  /// The decoder of closed captions holds the last one back. It is asked only once: that of FFmpeg 5.1 would
  /// repeat it for ever.
  void finish() override { convert(*make_packet()); }

  [[nodiscard]] std::int64_t skipped() const override { return skipped_; }

 private:
  /// The subtitle that comes out may be that of an earlier packet.
  void convert(AVPacket& packet) {
    AVSubtitle subtitle{};
    const std::unique_ptr<AVSubtitle, decltype(&avsubtitle_free)> owner(&subtitle, avsubtitle_free);
    int decoded = 0;
    if (avcodec_decode_subtitle2(decoder_.get(), &subtitle, &decoded, &packet) < 0) ++skipped_;
    if (decoded == 0) return;

    // A packet of ASS holds one text.
    const unsigned at_once = encoder_->codec_id == AV_CODEC_ID_ASS ? 1 : subtitle.num_rects;
    for (unsigned first = 0; first < subtitle.num_rects; first += at_once) {
      AVSubtitle piece = subtitle;
      piece.rects += first;
      piece.num_rects = at_once;
      encode(piece, packet.size);
    }
  }

  void encode(AVSubtitle subtitle, int source_bytes) {
    constexpr int room_for_markup = 16384;
    const PacketPtr packet = make_packet();
    check(av_new_packet(packet.get(), 4 * source_bytes + room_for_markup), "Cannot convert a subtitle");
    const std::int64_t delay = std::exchange(subtitle.start_display_time, 0);  // As the encoder demands.
    const int size = avcodec_encode_subtitle(encoder_.get(), packet->data, packet->size, &subtitle);
    if (size < 0) ++skipped_;
    if (size <= 0) return;
    av_shrink_packet(packet.get(), size);
    if (subtitle.pts != AV_NOPTS_VALUE)
      packet->pts = av_rescale_q(subtitle.pts, microseconds, milliseconds) + delay;
    if (subtitle.end_display_time != UINT32_MAX)  // Which stands for an unknown end.
      packet->duration = std::max<std::int64_t>(0, subtitle.end_display_time - delay);
    packet->flags = AV_PKT_FLAG_KEY;
    muxer_.write(*packet, stream_, milliseconds);
  }

  Muxer& muxer_;
  CodecPtr decoder_;
  CodecPtr encoder_;
  AVStream& stream_;
  std::int64_t skipped_ = 0;
};

}  // namespace

std::unique_ptr<TrackWriter> convert_subtitles(const Track& track, const AVCodec& encoder, Muxer& muxer) {
  return std::make_unique<SubtitleConverter>(track, encoder, muxer);
}

}  // namespace framefuse::io
