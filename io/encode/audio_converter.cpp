extern "C" {
#include <libavutil/audio_fifo.h>
#include <libswresample/swresample.h>
}

#include <fmt/format.h>

#include <algorithm>
#include <utility>

#include "framefuse/error.hpp"
#include "io/encode/track_writer.hpp"

namespace framefuse::io {
namespace {

constexpr std::string_view action = "Cannot convert the sound";

/// The lowest rate that loses nothing, or else the highest.
int choose_sample_rate(const AVCodec& codec, int wanted) {
  const std::vector<int> rates = sample_rates_of(codec);
  if (rates.empty()) return wanted;
  return std::ranges::min(rates, {},
                          [&](int rate) { return std::pair(rate < wanted, std::abs(rate - wanted)); });
}

AVSampleFormat choose_sample_format(const AVCodec& codec, AVSampleFormat source) {
  const std::vector<AVSampleFormat> formats = sample_formats_of(codec);
  if (formats.empty()) return source;
  const int wanted = av_get_bytes_per_sample(source);
  return std::ranges::min(formats, {}, [&](AVSampleFormat format) {
    return std::pair(av_get_bytes_per_sample(format) < wanted, av_get_bytes_per_sample(format));
  });
}

void name_channels(AVChannelLayout& layout) {
  if (layout.order != AV_CHANNEL_ORDER_UNSPEC) return;
  // libav would take the last of three for a subwoofer's, of which encoders keep only the bass.
  if (layout.nb_channels == 3) {
    check(av_channel_layout_from_mask(&layout, AV_CH_LAYOUT_SURROUND), action);
  } else {
    av_channel_layout_default(&layout, layout.nb_channels);
  }
}

/// AAC names the same surround channels "back". As "side" they need a table that few players read.
bool is_unusual_for(const AVCodec& codec, const AVChannelLayout& layout) {
  return codec.id == AV_CODEC_ID_AAC && layout.order == AV_CHANNEL_ORDER_NATIVE &&
         (layout.u.mask == AV_CH_LAYOUT_5POINT0 || layout.u.mask == AV_CH_LAYOUT_5POINT1);
}

/// Tells before the output has a stream for the track whether its channels can become the encoder's.
void check_mixable(AVCodecContext& decoder, AVCodecContext& encoder) {
  SwrContext* made = nullptr;
  check(swr_alloc_set_opts2(&made, &encoder.ch_layout, encoder.sample_fmt, encoder.sample_rate,
                            &decoder.ch_layout, encoder.sample_fmt, encoder.sample_rate, 0, nullptr),
        action);
  const LibavPtr<SwrContext, swr_free> trial(made);
  if (swr_init(made) >= 0) return;
  take_complaints();
  throw Error(fmt::format("its {} channels cannot be mixed into the {} of {}; .mkv holds them",
                          decoder.ch_layout.nb_channels, encoder.ch_layout.nb_channels, encoder.codec->name));
}

CodecPtr open_encoder(const AVCodec& codec, AVCodecContext& decoder, const Muxer& muxer) {
  name_channels(decoder.ch_layout);
  const int channels = decoder.ch_layout.nb_channels;
  int result = 0;
  // The track's own layout, then the usual one for as many channels, then as many as the encoder has.
  for (const int usual_layout_of : {0, channels, std::min(channels, 6), 2}) {
    CodecPtr encoder = make_codec(&codec);
    if (usual_layout_of == 0) {
      check(av_channel_layout_copy(&encoder->ch_layout, &decoder.ch_layout), action);
    } else {
      av_channel_layout_default(&encoder->ch_layout, usual_layout_of);
    }
    if (is_unusual_for(codec, encoder->ch_layout)) continue;
    encoder->sample_rate = choose_sample_rate(codec, muxer.sample_rate_for(decoder.sample_rate));
    encoder->sample_fmt = choose_sample_format(codec, decoder.sample_fmt);
    encoder->time_base = {1, encoder->sample_rate};
    encoder->bit_rate = std::int64_t{96000} * encoder->ch_layout.nb_channels;
    if (codec.id == AV_CODEC_ID_VORBIS)
      encoder->bit_rate = 0;  // Its limits vary; its default quality is good.
    muxer.prepare(*encoder);
    result = avcodec_open2(encoder.get(), &codec, nullptr);
    if (result < 0) continue;
    if (codec.id == AV_CODEC_ID_AAC &&
        !muxer.takes_aac(std::span(encoder->extradata, encoder->extradata_size)))
      continue;
    check_mixable(decoder, *encoder);
    return encoder;
  }
  throw Error(fmt::format("the {} encoder does not start: {}", codec.name, error_text(result)));
}

/// Queues samples itself, rather than in a filter graph, since a track may change its format midway.
class AudioConverter : public TrackWriter {
 public:
  AudioConverter(const Track& track, const AVCodec& codec, Muxer& muxer, bool trim)
      : muxer_(muxer),
        trim_(trim),
        decoder_(track.open_decoder()),
        encoder_(open_encoder(codec, *decoder_, muxer)),
        resampler_(allocated(swr_alloc())),
        queue_(allocated(av_audio_fifo_alloc(encoder_->sample_fmt, encoder_->ch_layout.nb_channels, 1))),
        stream_(muxer.add_stream(track, *encoder_)) {}

  void write(AVPacket& packet) override {
    if (packet.size > 0) decode(&packet);
  }

  void finish() override {
    decode(nullptr);
    if (swr_is_initialized(resampler_.get()) != 0) resample(nullptr);
    encode_queue(1);
    encode(nullptr);
  }

  [[nodiscard]] std::int64_t skipped() const override { return skipped_; }

 private:
  static void free_queue(AVAudioFifo** queue) { av_audio_fifo_free(*queue); }
  static void** planes(const AVFrame& frame) { return reinterpret_cast<void**>(frame.extended_data); }

  [[nodiscard]] int queued() const { return av_audio_fifo_size(queue_.get()); }
  [[nodiscard]] int frame_size() const { return encoder_->frame_size > 0 ? encoder_->frame_size : 1024; }

  /// Without samples where `samples` is 0.
  [[nodiscard]] FramePtr make_output_frame(int samples) const {
    FramePtr frame = make_frame();
    frame->format = encoder_->sample_fmt;
    frame->sample_rate = encoder_->sample_rate;
    frame->nb_samples = samples;
    check(av_channel_layout_copy(&frame->ch_layout, &encoder_->ch_layout), action);
    if (samples > 0) check(av_frame_get_buffer(frame.get(), 0), action);
    return frame;
  }

  void decode(const AVPacket* packet) {
    int result = avcodec_send_packet(decoder_.get(), packet);
    const FramePtr frame = make_frame();
    while (result >= 0 && (result = avcodec_receive_frame(decoder_.get(), frame.get())) >= 0) {
      name_channels(frame->ch_layout);
      if (!keep_in_step(*frame)) continue;
      resample(frame.get());
      encode_queue(frame_size());
    }
    if (result != AVERROR(EAGAIN) && result != AVERROR_EOF) ++skipped_;
  }

  /// Follows a gap in the track's times. Returns false for sound whose time has already passed.
  bool keep_in_step(const AVFrame& frame) {
    if (frame.best_effort_timestamp == AV_NOPTS_VALUE) return true;
    const std::int64_t time =
        av_rescale_q(frame.best_effort_timestamp, decoder_->pkt_timebase, encoder_->time_base);
    if (!std::exchange(started_, true)) next_pts_ = time;
    const std::int64_t gap = av_sat_sub64(time, next_pts_ + queued());
    const int tolerance = encoder_->sample_rate / 40;
    if (gap > tolerance) {
      // Players close a short gap, and so would drift; a long one is not worth its silence.
      const int silence =
          static_cast<int>(std::min<std::int64_t>(gap, std::int64_t{10} * encoder_->sample_rate));
      const FramePtr quiet = make_output_frame(silence);
      check(av_samples_set_silence(quiet->extended_data, 0, silence, quiet->ch_layout.nb_channels,
                                   encoder_->sample_fmt),
            action);
      enqueue(*quiet);
      encode_queue(frame_size());
      next_pts_ = time - queued();
    }
    return gap >= -4 * tolerance;
  }

  void resample(const AVFrame* frame) {
    const FramePtr converted = make_output_frame(0);
    int result = swr_convert_frame(resampler_.get(), converted.get(), frame);
    if (result == AVERROR_INPUT_CHANGED) {
      resample(nullptr);  // What it holds back of the old format.
      swr_close(resampler_.get());
      result = swr_convert_frame(resampler_.get(), converted.get(), frame);
    }
    check(result, action);
    enqueue(*converted);
  }

  void enqueue(const AVFrame& frame) {
    if (frame.nb_samples > 0)
      check(av_audio_fifo_write(queue_.get(), planes(frame), frame.nb_samples), action);
    if (trim_ && next_pts_ < 0) {
      const int early = static_cast<int>(std::min<std::int64_t>(-next_pts_, queued()));
      check(av_audio_fifo_drain(queue_.get(), early), action);
      next_pts_ += early;
    }
  }

  void encode_queue(int at_least) {
    while (queued() >= at_least) {
      const FramePtr frame = make_output_frame(std::min(queued(), frame_size()));
      check(av_audio_fifo_read(queue_.get(), planes(*frame), frame->nb_samples), action);
      frame->pts = next_pts_;
      next_pts_ += frame->nb_samples;
      encode(frame.get());
    }
  }

  void encode(const AVFrame* frame) {
    check(avcodec_send_frame(encoder_.get(), frame), action);
    while (received(avcodec_receive_packet(encoder_.get(), packet_.get()), action)) {
      muxer_.write(*packet_, stream_, encoder_->time_base);
    }
  }

  Muxer& muxer_;
  bool trim_;
  CodecPtr decoder_;
  CodecPtr encoder_;
  LibavPtr<SwrContext, swr_free> resampler_;
  LibavPtr<AVAudioFifo, free_queue> queue_;
  PacketPtr packet_ = make_packet();
  AVStream& stream_;
  bool started_ = false;
  std::int64_t next_pts_ = 0;  ///< Of the first queued sample.
  std::int64_t skipped_ = 0;
};

}  // namespace

std::unique_ptr<TrackWriter> convert_audio(const Track& track, const AVCodec& encoder, Muxer& muxer,
                                           bool trim) {
  return std::make_unique<AudioConverter>(track, encoder, muxer, trim);
}

}  // namespace framefuse::io
