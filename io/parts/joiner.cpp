#include "io/parts/joiner.hpp"

extern "C" {
#include <libavcodec/bsf.h>
}

#include <fmt/format.h>

#include <algorithm>

#include "framefuse/error.hpp"
#include "io/encode/encoder_options.hpp"
#include "io/encode/other_tracks.hpp"
#include "io/encode/output_format.hpp"
#include "io/encode/stitcher.hpp"
#include "io/encode/video_encoder.hpp"
#include "io/media_names.hpp"
#include "io/parts/part_set.hpp"

namespace framefuse::io {
namespace {

constexpr std::string_view action = "Cannot join the parts";

std::vector<FileIdentity> files_of(const std::vector<Part>& parts) {
  std::vector<FileIdentity> files;
  for (const Part& part : parts) std::ranges::copy(identify(part.path), std::back_inserter(files));
  return files;
}

const AVOutputFormat& container_for(OutputSettings output, const PartRecord& record) {
  if (output.path == "-" && !is_one_of(record.container.c_str(), "mp4,mov,ipod"))
    output.format = record.container;
  return choose_container(output, record.media);
}

/// Video that was made for one container fits another only if both take any times, and that its codec.
void check_fit(const Muxer& muxer, const Destination& destination, const PartRecord& record,
               const std::string& path) {
  const AVCodecID codec = record.media.video.parameters->codec_id;
  constexpr const char* timed = "mp4,mov,ipod,matroska,webm,mpegts,nut,flv";
  bool fits = muxer.is(record.container.c_str()) || muxer.is("null") ||
              (muxer.is(timed) && is_one_of(record.container.c_str(), timed) &&
               codec != AV_CODEC_ID_RAWVIDEO && container_takes(muxer, codec));
  if (holds_one_picture(muxer.format())) fits = fits && is_codec_of_picture(avcodec_get_name(codec), path);
  if (fits) return;
  throw ConfigError(
      fmt::format("Cannot write {}: the parts hold {} for the {} format. End the name as theirs did.",
                  destination.name(), avcodec_get_name(codec), record.container));
}

/// For a container that wants the codec's header apart, from parts that have it only in their keyframes.
void extract_header(AVCodecParameters& video, const std::filesystem::path& first_part) {
  const AVBitStreamFilter* kind = av_bsf_get_by_name("extract_extradata");
  const PacketPtr packet = PartReader(first_part).read(PartBlock::picture);
  if (kind == nullptr || !packet) return;
  AVBSFContext* made = nullptr;
  check(av_bsf_alloc(kind, &made), action);
  const LibavPtr<AVBSFContext, av_bsf_free> filter(made);
  check(avcodec_parameters_copy(filter->par_in, &video), action);
  check(av_bsf_init(made), action);
  check(av_bsf_send_packet(made, packet.get()), action);
  check(av_bsf_receive_packet(made, packet.get()), action);
  std::size_t size = 0;
  const std::uint8_t* header = av_packet_get_side_data(packet.get(), AV_PKT_DATA_NEW_EXTRADATA, &size);
  if (header != nullptr) set_extradata(video, {header, size});
}

/// The other way round. MPEG-TS does this itself only for H.264 and HEVC.
void prepend_header(AVPacket& keyframe, const AVCodecParameters& video) {
  const int size = keyframe.size;
  check(av_grow_packet(&keyframe, video.extradata_size), action);
  std::copy_backward(keyframe.data, keyframe.data + size, keyframe.data + keyframe.size);
  std::copy_n(video.extradata, video.extradata_size, keyframe.data);
}

class Joiner {
 public:
  Joiner(std::vector<Part> parts, const OutputSettings& output, const std::stop_token& stop)
      : parts_(std::move(parts)),
        with_tracks_(parts_.at(parts_.front().record.label.used - 1)),
        media_(with_tracks_.record.media),
        container_(container_for(output, with_tracks_.record)),
        destination_(output.path, output.overwrite, holds_one_picture(container_), files_of(parts_), stop),
        muxer_(container_, destination_, media_, stop),
        video_(add_video(output.path)),
        tracks_(media_, muxer_),
        track_reader_(with_tracks_.path) {}

  Joined join(const std::function<void(std::int64_t, std::int64_t)>& on_picture,
              const std::stop_token& stop) {
    muxer_.open();
    tracks_.start();
    next_of_tracks_ = track_reader_.read(PartBlock::other_track);
    Stitcher stitcher(video_.codecpar->codec_id);
    const std::int64_t all = all_pictures();
    for (const Part& part : parts_) {
      PartReader reader(part.path);
      const std::int64_t before = result_.pictures;
      while (const PacketPtr packet = reader.read(PartBlock::picture)) {
        if (stop.stop_requested()) return result_;
        if (result_.pictures == before) stitcher.start_run();
        stitcher.stitch(*packet);
        write_picture(*packet);
        on_picture(++result_.pictures, all);
      }
      if (result_.pictures - before != part.record.pictures || pack(reader.record()) != pack(part.record))
        throw Error(
            fmt::format("Cannot join \"{}\": it is damaged, or has changed meanwhile.", part.path.string()));
      result_.damaged = std::max(result_.damaged, part.record.damaged);  // Lead-ins overlap, so no sum.
      name_losses(part.record.left_out);
    }
    write_tracks_until(INT64_MAX);
    tracks_.finish();
    muxer_.close();
    name_losses(tracks_.left_out());
    result_.written = destination_.commit();
    result_.complete = true;
    return result_;
  }

 private:
  [[nodiscard]] std::int64_t all_pictures() const {
    std::int64_t sum = 0;
    for (const Part& part : parts_) sum += part.record.pictures;
    return sum;
  }

  AVStream& add_video(const std::string& path) {
    check_fit(muxer_, destination_, with_tracks_.record, path);
    if (holds_one_picture(container_) && destination_.kind() == Destination::Kind::file &&
        all_pictures() > 1) {
      throw ConfigError(fmt::format(
          "Cannot write {}: it holds one picture. Number them, as in frame_%04d.png.", destination_.name()));
    }
    AVCodecParameters& video = *media_.video.parameters;
    const AVCodec* codec = avcodec_find_encoder(video.codec_id);
    if (codec == nullptr) codec = avcodec_find_decoder(video.codec_id);
    if (codec == nullptr) throw Error(std::string(action) + ": this FFmpeg does not know their codec.");
    if (video.codec_id == AV_CODEC_ID_HEVC) video.codec_tag = 0;  // It was the container's.
    if (has_header_apart() && video.extradata_size == 0 &&
        is_one_of(avcodec_get_name(video.codec_id), "h264,hevc,mpeg4"))
      extract_header(video, parts_.front().path);

    const CodecPtr description = make_codec(codec);
    check(avcodec_parameters_to_context(description.get(), &video), action);
    description->time_base = media_.video.time_base;
    description->framerate = media_.frame_rate;
    for (const LibraryOption& option : with_tracks_.record.muxer_options) {
      try {
        deal_options({option}, *codec, muxer_);
      } catch (const ConfigError&) {
        result_.left_out.push_back(
            fmt::format("output.{}: the {} format does not take it", option.key, container_.name));
      }
    }
    if (!muxer_.is(with_tracks_.record.container.c_str()))
      name_losses(lost_in_remuxing(media_.video, *codec, muxer_));
    return add_video_stream(muxer_, media_.video, *description, media_.video.side_data);
  }

  [[nodiscard]] bool has_header_apart() const { return (container_.flags & AVFMT_GLOBALHEADER) != 0; }

  void write_picture(AVPacket& packet) {
    const AVCodecParameters& video = *media_.video.parameters;
    if (!has_header_apart() && video.codec_id == AV_CODEC_ID_MPEG4 && (packet.flags & AV_PKT_FLAG_KEY) != 0)
      prepend_header(packet, video);
    write_tracks_until(av_rescale_q(packet.pts, media_.video.time_base, microseconds));
    muxer_.write(packet, video_, media_.video.time_base);
  }

  void write_tracks_until(std::int64_t time) {
    for (; next_of_tracks_; next_of_tracks_ = track_reader_.read(PartBlock::other_track)) {
      const auto track = std::ranges::find(media_.others, next_of_tracks_->stream_index, &Track::index);
      if (track != media_.others.end() && next_of_tracks_->pts != AV_NOPTS_VALUE &&
          av_rescale_q(next_of_tracks_->pts, track->time_base, microseconds) > time)
        return;
      tracks_.write(*next_of_tracks_);
    }
  }

  void name_losses(const std::vector<std::string>& losses) {
    for (const std::string& loss : losses) {
      if (std::ranges::count(result_.left_out, loss) == 0) result_.left_out.push_back(loss);
    }
  }

  Joined result_;
  std::vector<Part> parts_;
  const Part& with_tracks_;
  Media media_;
  const AVOutputFormat& container_;
  Destination destination_;
  Muxer muxer_;
  AVStream& video_;
  OtherTracks tracks_;
  PartReader track_reader_;
  PacketPtr next_of_tracks_;
};

}  // namespace

Joined join_parts(std::span<const std::filesystem::path> paths, const OutputSettings& output,
                  const std::function<void(std::int64_t, std::int64_t)>& on_picture,
                  const std::stop_token& stop) {
  capture_libav_log();
  return Joiner(gather_parts(paths), output, stop).join(on_picture, stop);
}

}  // namespace framefuse::io
