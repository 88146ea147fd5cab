#include "io/encode/muxer.hpp"

#include <algorithm>
#include <array>
#include <utility>

namespace framefuse::io {
namespace {

/// Some languages have two codes, of which the QuickTime muxer knows one. Empty for the others.
Dictionary quicktime_language(std::string_view code) {
  Dictionary tags;
  for (const auto& [unknown, known] : {std::pair{"deu", "ger"},
                                       {"fre", "fra"},
                                       {"nld", "dut"},
                                       {"ell", "gre"},
                                       {"isl", "ice"},
                                       {"zho", "chi"}}) {
    if (code == unknown) tags.set("language", known);
  }
  return tags;
}

}  // namespace

Muxer::Muxer(const AVOutputFormat& format, Destination& destination, const Media& media, std::stop_token stop)
    : destination_(destination), stop_(std::move(stop)), action_("Cannot write " + destination.name()) {
  AVFormatContext* context = nullptr;
  check(avformat_alloc_output_context2(&context, &format, nullptr, nullptr), action_);
  context_.reset(context);
  context_->interrupt_callback = interrupt_on(stop_);
  context_->strict_std_compliance = FF_COMPLIANCE_EXPERIMENTAL;  // FLAC in MP4, deep colour in Y4M.
  context_->max_delay = AV_TIME_BASE * 7 / 10;  // An MPEG player's buffer, as `ffmpeg` sets it.
  media.tags.copy_to(context_->metadata);
  if (is("rtsp"))  // It makes its own connection.
    check(av_opt_set_int(context_->priv_data, "timeout", Destination::timeout_microseconds, 0), action_);
  if (is_quicktime_family() && !can_seek()) {
    check(av_opt_set(context_->priv_data, "movflags", "+frag_keyframe+delay_moov+default_base_moof", 0),
          action_);
  }
}

bool Muxer::can_amend_header() const {
  if (!can_seek() || is("ismv")) return false;
  const auto is_set = [&](const char* option) {
    std::int64_t value = 0;
    return av_opt_get_int(context_->priv_data, option, 0, &value) >= 0 && value != 0;
  };
  if (is("matroska,webm")) return !is_set("live");
  if (!is_quicktime_family()) return true;
  // Each of these puts the header before the first packet.
  return std::ranges::none_of(std::array{"empty_moov", "delay_moov", "dash", "cmaf"}, [&](const char* flag) {
    return av_opt_flag_is_set(context_->priv_data, "movflags", flag) != 0;
  });
}

bool Muxer::is_blu_ray() const {
  std::int64_t mode = 0;
  if (!is("mpegts") || av_opt_get_int(context_->priv_data, "mpegts_m2ts_mode", 0, &mode) < 0) return false;
  return mode < 0 ? av_match_ext(destination_.url().c_str(), "m2ts") != 0 : mode > 0;
}

bool Muxer::takes_aac(std::span<const std::uint8_t> header) const {
  if (!is("mpegts") || header.size() < 2) return true;
  // MPEG-TS puts an ADTS header before each packet, whose fields are narrower than these.
  const int object_type = header[0] >> 3;
  const int rate_index = ((header[0] & 7) << 1) | (header[1] >> 7);
  const int channel_configuration = (header[1] >> 3) & 15;
  const bool is_high_efficiency = object_type == 5 || object_type == 29;
  const bool has_usual_frames = (header[1] & 7) == 0;
  return (is_high_efficiency || (object_type <= 4 && has_usual_frames)) && rate_index < 15 &&
         channel_configuration <= 7;
}

void Muxer::prepare(AVCodecContext& encoder) const {
  if ((format().flags & AVFMT_GLOBALHEADER) != 0) encoder.flags |= AV_CODEC_FLAG_GLOBAL_HEADER;
}

AVStream& Muxer::add_stream(const Track& track) {
  AVStream& stream = *allocated(avformat_new_stream(context_.get(), nullptr));
  stream.time_base = track.time_base;
  stream.disposition = track.disposition;
  track.tags.copy_to(stream.metadata);
  if (is("mov")) quicktime_language(track.tags.get("language")).copy_to(stream.metadata);
  return stream;
}

AVStream& Muxer::add_stream(const Track& track, const AVCodecContext& encoder) {
  AVStream& stream = add_stream(track);
  check(avcodec_parameters_from_context(stream.codecpar, &encoder), action_);
  stream.time_base = encoder.time_base;
  return stream;
}

void Muxer::add_chapter(const Chapter& chapter) {
  // libav has no call for this. The context frees the list and its entries.
  const unsigned count = context_->nb_chapters;
  context_->chapters =
      static_cast<AVChapter**>(allocated(av_realloc_array(context_->chapters, count + 1, sizeof(void*))));
  AVChapter& added = *static_cast<AVChapter*>(allocated(av_mallocz(sizeof(AVChapter))));
  context_->chapters[context_->nb_chapters++] = &added;
  added.id = count + 1;
  added.time_base = {1, 1000};
  added.start = av_rescale_q(chapter.start, microseconds, added.time_base);
  added.end = av_rescale_q(chapter.end, microseconds, added.time_base);
  chapter.tags.copy_to(added.metadata);
}

void Muxer::update_url() {
  char* const url = allocated(av_strdup(destination_.url().c_str()));
  av_free(std::exchange(context_->url, url));
}

void Muxer::open() {
  if ((format().flags & AVFMT_NOFILE) == 0) context_->pb = destination_.open();
  update_url();
  check(avformat_write_header(context_.get(), nullptr), action_);
}

AVIOContext& Muxer::divert(std::function<void(const AVPacket&)> take) {
  take_ = std::move(take);
  context_->pb = destination_.open();
  update_url();
  check(avformat_init_output(context_.get(), nullptr), action_);
  return *context_->pb;
}

void Muxer::write(AVPacket& packet, const AVStream& stream, AVRational time_base) {
  if (take_) {
    take_(packet);
    return;
  }
  if (destination_.kind() == Destination::Kind::sequence) {
    destination_.add_picture(packet);
    av_packet_unref(&packet);
    return;
  }
  packet.stream_index = stream.index;
  packet.pos = -1;
  av_packet_rescale_ts(&packet, time_base, stream.time_base);
  if (packet.dts == AV_NOPTS_VALUE) packet.dts = packet.pts;
  if (packet.dts != AV_NOPTS_VALUE) {
    // Muxers refuse times that do not rise, which rounding and careless inputs both produce.
    if (const auto last = last_dts_.find(stream.index); last != last_dts_.end()) {
      const bool may_repeat = (format().flags & AVFMT_TS_NONSTRICT) != 0;
      packet.dts = std::max(packet.dts, av_sat_add64(last->second, may_repeat ? 0 : 1));
    }
    packet.pts = std::max(packet.pts, packet.dts);
    last_dts_[stream.index] = packet.dts;
  }
  last_duration_ = packet.duration;
  if (!bytes_before_pictures_ && context_->pb != nullptr && stream.codecpar->codec_type == AVMEDIA_TYPE_VIDEO)
    bytes_before_pictures_ = avio_tell(context_->pb);
  check(av_interleaved_write_frame(context_.get(), &packet), action_);
}

bool Muxer::flush_pictures() {
  if (!bytes_before_pictures_) return false;
  avio_flush(context_->pb);
  check(context_->pb->error, action_);
  return avio_tell(context_->pb) > *bytes_before_pictures_;
}

void Muxer::close() {
  std::int64_t final_delay = 0;
  if (is("gif") && av_opt_get_int(context_->priv_data, "final_delay", 0, &final_delay) >= 0 &&
      final_delay < 0) {
    // Otherwise the last picture of a GIF lasts as long as the one before it.
    check(
        av_opt_set_int(context_->priv_data, "final_delay", std::min<std::int64_t>(last_duration_, 65535), 0),
        action_);
  }
  update_url();  // A recording has been renamed since, and an index at its front is made by reading it back.
  check(av_write_trailer(context_.get()), action_);
  context_->pb = nullptr;
}

}  // namespace framefuse::io
