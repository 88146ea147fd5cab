#include <algorithm>

#include "io/encode/track_writer.hpp"

namespace framefuse::io {
namespace {

CodecPtr open_encoder(const AVCodec& codec, const AVCodecContext& decoder) {
  CodecPtr encoder = make_codec(&codec);
  encoder->time_base = {1, 1000};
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
    AVSubtitle subtitle{};
    const std::unique_ptr<AVSubtitle, decltype(&avsubtitle_free)> owner(&subtitle, avsubtitle_free);
    int decoded = 0;
    if (avcodec_decode_subtitle2(decoder_.get(), &subtitle, &decoded, &packet) < 0) ++skipped_;
    if (decoded == 0 || subtitle.num_rects == 0) return;

    constexpr int room_for_markup = 16384;
    const PacketPtr converted = make_packet();
    check(av_new_packet(converted.get(), 4 * packet.size + room_for_markup), "Cannot convert a subtitle");
    subtitle.start_display_time = 0;
    const int size = avcodec_encode_subtitle(encoder_.get(), converted->data, converted->size, &subtitle);
    if (size < 0) ++skipped_;
    if (size <= 0) return;
    av_shrink_packet(converted.get(), size);
    converted->pts = converted->dts = packet.pts;
    converted->duration = packet.duration;
    converted->flags = AV_PKT_FLAG_KEY;
    muxer_.write(*converted, stream_, decoder_->pkt_timebase);
  }

  [[nodiscard]] std::int64_t skipped() const override { return skipped_; }

 private:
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
