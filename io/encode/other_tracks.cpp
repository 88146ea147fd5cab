#include "io/encode/other_tracks.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "framefuse/error.hpp"
#include "io/encode/output_format.hpp"

namespace framefuse::io {
namespace {

/// What players accept in a container, which is less than libav agrees to write. Null leaves it to libav.
struct Capacity {
  const char* muxers;
  const char* audio;
  const char* audio_encoders;
  const char* subtitles;
  const char* text_encoder;
};
constexpr std::array capacities{
    Capacity{"mp4", "aac,mp3,ac3,eac3,alac,flac,opus,dts", "aac", "mov_text,dvd_subtitle", "mov_text"},
    Capacity{"mov",
             "aac,mp3,mp2,ac3,eac3,alac,dts,amr_nb,amr_wb,adpcm_ima_qt,pcm_u8,pcm_alaw,pcm_mulaw,pcm_s16le,"
             "pcm_s16be,"
             "pcm_s24le,pcm_s24be,pcm_s32le,pcm_s32be,pcm_f32le,pcm_f32be,pcm_f64le,pcm_f64be",
             "aac", "mov_text,eia_608", "mov_text"},
    Capacity{"ipod,3gp,3g2,f4v,psp,ismv", nullptr, "aac", "mov_text", "mov_text"},
    Capacity{"matroska", nullptr, "flac", "subrip,ass,webvtt,dvd_subtitle,dvb_subtitle,hdmv_pgs_subtitle",
             "ass"},
    Capacity{"webm", "opus,vorbis", "libopus,libvorbis", "webvtt", "webvtt"},
    Capacity{"mpegts", "aac,aac_latm,mp2,mp3,ac3,eac3,dts,truehd,opus,s302m", "aac",
             "dvb_subtitle,dvb_teletext", ""},
    Capacity{"mpeg,vob,dvd", "mp2,mp3,ac3,dts", "ac3", "dvd_subtitle", ""},
    Capacity{"avi", "mp2,mp3,ac3,dts,pcm_u8,pcm_s16le,pcm_s24le,pcm_alaw,pcm_mulaw", "ac3", "", ""},
    Capacity{"mxf,mxf_d10", "pcm_s16le,pcm_s24le", "", "", ""},
    Capacity{"flv,rtsp", "aac", "aac", "", ""},
    Capacity{"ogg,ogv", "vorbis,opus,flac,speex", "libvorbis,libopus,flac", "", ""},
};

Capacity capacity_of(const Muxer& muxer) {
  const auto found =
      std::ranges::find_if(capacities, [&](const Capacity& row) { return muxer.is(row.muxers); });
  return found != capacities.end() ? *found : Capacity{"", nullptr, "", nullptr, ""};
}

bool holds(const Muxer& muxer, const char* listed, AVCodecID codec) {
  if (listed != nullptr) return is_one_of(avcodec_get_name(codec), listed);
  // Matroska claims these by their AVI or QuickTime tags, and then refuses them.
  if (muxer.is("matroska") && is_one_of(avcodec_get_name(codec), "aac_latm,cook,sipr,ra_288,atrac3"))
    return false;
  return avformat_query_codec(&muxer.format(), codec, FF_COMPLIANCE_NORMAL) == 1;
}

/// For sound whose codec the container holds.
bool can_describe(const Muxer& muxer, const AVCodecParameters& audio) {
  if (muxer.sample_rate_for(audio.sample_rate) != audio.sample_rate) return false;
  if (audio.codec_id == AV_CODEC_ID_MP3) return !muxer.is("mp4") || audio.sample_rate >= 16000;
  if (audio.codec_id == AV_CODEC_ID_TRUEHD) return !muxer.is("mpegts") || muxer.is_blu_ray();
  if (audio.codec_id != AV_CODEC_ID_AAC) return true;
  if (audio.extradata_size > 0) return muxer.takes_aac(std::span(audio.extradata, audio.extradata_size));
  // AAC from MPEG-TS is described only by its packets, for which these must go back to their header.
  return !(muxer.is("matroska") || muxer.is_quicktime_family()) || muxer.can_amend_header();
}

class TrackCopier : public TrackWriter {
 public:
  TrackCopier(const Track& track, Muxer& muxer)
      : muxer_(muxer), stream_(muxer.add_stream(track)), time_base_(track.time_base) {
    AVCodecParameters& parameters = *stream_.codecpar;
    check(avcodec_parameters_copy(&parameters, track.parameters.get()), "Cannot copy a track");
    parameters.codec_tag = 0;  // Each container has its own.
    // More than an encoder's priming is the lead-in of an edit list, which is not carried over whole.
    constexpr int longest_priming = 1152;
    if (parameters.codec_id != AV_CODEC_ID_OPUS && parameters.initial_padding > longest_priming)
      parameters.initial_padding = 0;
    // For these codecs the field holds what the input's container wanted, and misleads another.
    if (is_one_of(avcodec_get_name(parameters.codec_id), "mp3,ac3")) parameters.block_align = 0;
    if (parameters.codec_type == AVMEDIA_TYPE_AUDIO && muxer.is("avi,nut"))
      stream_.time_base = {1, parameters.sample_rate};
    for (const SideData& data : track.side_data) add_side_data(stream_, data);
  }

  void write(AVPacket& packet) override {
    if (is_hidden_lead_in(packet)) return;
    muxer_.write(packet, stream_, time_base_);
  }

 private:
  /// Only an edit list can hide sound from before the start. Elsewhere no more than the priming is kept.
  [[nodiscard]] bool is_hidden_lead_in(const AVPacket& packet) const {
    const AVCodecParameters& sound = *stream_.codecpar;
    if (muxer_.is_quicktime_family() || sound.sample_rate <= 0 || packet.pts == AV_NOPTS_VALUE) return false;
    const int priming = sound.initial_padding + sound.sample_rate / 40;
    return av_sat_add64(packet.pts, packet.duration) <= 0 &&
           av_compare_ts(packet.pts, time_base_, -priming, {1, sound.sample_rate}) < 0;
  }

  Muxer& muxer_;
  AVStream& stream_;
  AVRational time_base_;
};

}  // namespace

OtherTracks::OtherTracks(const Media& media, Muxer& muxer) : media_(media), muxer_(muxer) {
  if (muxer.is("null")) return;
  left_out_ = media.left_out;
  // Matroska's muxer counts on attachments coming after the tracks.
  for (const bool attachments : {false, true}) {
    for (const Track& track : media.others) {
      if ((track.cover || track.parameters->codec_type == AVMEDIA_TYPE_ATTACHMENT) != attachments) continue;
      try {
        description_.push_back(track.label() + ": " + add(track));
      } catch (const Error& reason) {
        left_out_.push_back(track.label() + ": " + reason.what());
      }
    }
  }
  if (muxer.is_quicktime_family() || muxer.is("matroska,webm,nut,asf")) {
    for (const Chapter& chapter : media.chapters) muxer.add_chapter(chapter);
  } else if (!media.chapters.empty()) {
    left_out_.push_back(fmt::format("chapters: the {} format has none", muxer.format().name));
  }
}

void OtherTracks::refuse() const {
  throw Error(fmt::format("the {} format cannot hold it", muxer_.format().name));
}

std::string OtherTracks::add(const Track& track) {
  if (track.cover) return add_cover(track);
  if (track.parameters->codec_type == AVMEDIA_TYPE_AUDIO) return add_audio(track);
  if (track.parameters->codec_type == AVMEDIA_TYPE_SUBTITLE) return add_subtitles(track);
  if (!muxer_.is("matroska") || !track.tags.has("filename") || !track.tags.has("mimetype")) refuse();
  return copy(track);
}

std::string OtherTracks::copy(const Track& track) {
  writers_[track.index] = std::make_unique<TrackCopier>(track, muxer_);
  return "copied";
}

std::string OtherTracks::add_audio(const Track& track) {
  const AVCodecParameters& audio = *track.parameters;
  if (muxer_.format().audio_codec == AV_CODEC_ID_NONE || (muxer_.is("flv") && audio_tracks_ > 0)) refuse();
  if (audio.sample_rate <= 0 || audio.ch_layout.nb_channels <= 0)
    throw Error("it has no sound that can be read");
  ++audio_tracks_;
  const Capacity capacity = capacity_of(muxer_);
  const bool came_from_here = muxer_.is("avi,flv") && same_container(muxer_, media_);
  if (came_from_here || (holds(muxer_, capacity.audio, audio.codec_id) && can_describe(muxer_, audio)))
    return copy(track);

  const AVCodec* encoder = first_encoder(capacity.audio_encoders);
  if (encoder == nullptr) encoder = avcodec_find_encoder(muxer_.format().audio_codec);
  if (encoder == nullptr) refuse();
  writers_[track.index] = convert_audio(track, *encoder, muxer_, media_.cut_at_start);
  const AVFormatContext& output = muxer_.context();
  const int channels = output.streams[output.nb_streams - 1]->codecpar->ch_layout.nb_channels;
  if (channels < audio.ch_layout.nb_channels) {
    left_out_.push_back(
        fmt::format("channels of {}: {} has {}, so they are mixed", track.label(), encoder->name, channels));
  }
  return fmt::format("converted by {}", encoder->name);
}

std::string OtherTracks::add_subtitles(const Track& track) {
  const Capacity capacity = capacity_of(muxer_);
  const AVCodecID codec = track.parameters->codec_id;
  if (holds(muxer_, capacity.subtitles, codec)) return copy(track);
  const AVCodecDescriptor* kind = avcodec_descriptor_get(codec);
  const AVCodec* encoder = first_encoder(capacity.text_encoder);
  if (encoder == nullptr || kind == nullptr || (kind->props & AV_CODEC_PROP_TEXT_SUB) == 0) refuse();
  writers_[track.index] = convert_subtitles(track, *encoder, muxer_);
  return fmt::format("converted by {}", encoder->name);
}

std::string OtherTracks::add_cover(const Track& track) {
  const AVCodecID codec = track.parameters->codec_id;
  if (muxer_.is("mp4,ipod") && is_one_of(avcodec_get_name(codec), "mjpeg,png,bmp") &&
      track.parameters->width > 0)
    return copy(track);
  const AVCodecDescriptor* kind = avcodec_descriptor_get(codec);
  if (!muxer_.is("matroska") || kind == nullptr || kind->mime_types == nullptr) refuse();
  // Matroska keeps cover art as an attached file.
  AVStream& stream = muxer_.add_stream(track);
  AVCodecParameters& file = *stream.codecpar;
  stream.disposition = 0;
  file.codec_type = AVMEDIA_TYPE_ATTACHMENT;
  file.codec_id = codec;
  set_extradata(file, std::span(track.cover->data, track.cover->size));
  Dictionary names;
  names.set("filename", codec == AV_CODEC_ID_MJPEG ? "cover.jpg" : fmt::format("cover.{}", kind->name));
  names.set("mimetype", kind->mime_types[0]);
  names.copy_to(stream.metadata);
  track.tags.copy_to(stream.metadata);
  return "attached";
}

void OtherTracks::start() {
  for (const Track& track : media_.others) {
    if (!track.cover) continue;
    const PacketPtr picture(allocated(av_packet_clone(track.cover.get())));
    picture->stream_index = track.index;
    picture->pts = picture->dts = 0;
    write(*picture);
  }
}

void OtherTracks::write(AVPacket& packet) {
  if (const auto writer = writers_.find(packet.stream_index); writer != writers_.end())
    writer->second->write(packet);
}

void OtherTracks::finish() {
  for (const auto& [index, writer] : writers_) writer->finish();
}

std::vector<std::string> OtherTracks::left_out() const {
  std::vector<std::string> lost = left_out_;
  for (const Track& track : media_.others) {
    const auto writer = writers_.find(track.index);
    if (writer == writers_.end() || writer->second->skipped() == 0) continue;
    lost.push_back(
        fmt::format("{} packets of {}: they do not decode", writer->second->skipped(), track.label()));
  }
  return lost;
}

}  // namespace framefuse::io
