#include "io/file_source.hpp"

extern "C" {
#include <libavutil/dovi_meta.h>
}

#include <fmt/format.h>
#include <spdlog/spdlog.h>

#include <algorithm>

#include "framefuse/error.hpp"
#include "io/decode/cut_reader.hpp"
#include "io/decode/display_matrix.hpp"
#include "io/decode/thumbnail.hpp"
#include "io/pixel_format.hpp"
#include "io/scaler.hpp"
#include "io/slot_frame.hpp"

namespace framefuse::io {
namespace {

/// Sorts the streams beside the video into those that an output may have and those that it must not.
Media list_tracks(const Demuxer& demuxer) {
  const AVFormatContext& context = demuxer.context();
  Media media(demuxer.video());
  media.container = context.iformat;
  media.files = demuxer.files();
  media.still = demuxer.is_still();
  media.tags = Dictionary(context.metadata);
  for (const char* stale : {"encoder", "duration", "major_brand", "minor_version", "compatible_brands"}) {
    media.tags.erase_prefix(stale);
  }
  for (const AVStream* stream : std::span(context.streams, context.nb_streams)) {
    if (stream == &demuxer.video()) continue;
    Track track(*stream);
    const AVMediaType kind = track.parameters->codec_type;
    const bool holds_chapters = context.nb_chapters > 0 && track.parameters->codec_id == AV_CODEC_ID_BIN_DATA;
    const bool holds_timecode = track.parameters->codec_tag == MKTAG('t', 'm', 'c', 'd');  // Kept as a tag.
    if (kind == AVMEDIA_TYPE_VIDEO &&
        (!track.cover || (track.disposition & AV_DISPOSITION_TIMED_THUMBNAILS) != 0)) {
      media.left_out.push_back(track.label() + ": only one video stream is filtered");
    } else if (kind != AVMEDIA_TYPE_DATA && kind != AVMEDIA_TYPE_UNKNOWN) {
      media.others.push_back(std::move(track));
    } else if (!holds_chapters && !holds_timecode) {
      media.left_out.push_back(track.label() + ": data tracks are not carried over");
    }
  }
  return media;
}

std::set<int> tracks_with_packets(const Media& media) {
  std::set<int> indices;
  for (const Track& track : media.others) {
    const AVMediaType kind = track.parameters->codec_type;
    if (kind == AVMEDIA_TYPE_AUDIO || kind == AVMEDIA_TYPE_SUBTITLE) indices.insert(track.index);
  }
  return indices;
}

/// The records of the stream and of its first picture that stay true after filtering.
std::vector<SideData> lasting_records(const Track& video, const AVFrame& first) {
  std::vector<SideData> records;
  for (const SideDataKind& kind : lasting_side_data()) {
    const auto of_stream = std::ranges::find(video.side_data, kind.of_stream, &SideData::type);
    if (const AVFrameSideData* data = av_frame_get_side_data(&first, kind.of_frame)) {
      records.push_back({kind.of_stream, {data->data, data->data + data->size}});
    } else if (of_stream != video.side_data.end()) {
      records.push_back(*of_stream);
    }
  }
  return records;
}

/// Such pictures are IPT, reshaped frame by frame. A file that also names a usual matrix is mislabelled.
bool needs_dolby_vision(const Track& video, const AVFrame& first) {
  const auto record = record_of<AVDOVIDecoderConfigurationRecord>(video, AV_PKT_DATA_DOVI_CONF);
  return record.dv_profile != 0 && record.dv_bl_signal_compatibility_id == 0 &&
         colour_of(first, {.matrix = ColourMatrix::other}).matrix == ColourMatrix::other;
}

void name_lost_records(const AVFrame& first, bool still, Media& media) {
  if (std::ranges::count(media.video.side_data, AV_PKT_DATA_DOVI_CONF, &SideData::type) > 0) {
    media.left_out.emplace_back("Dolby Vision data: it describes the unfiltered pictures");
  }
  if (av_frame_get_side_data(&first, AV_FRAME_DATA_DYNAMIC_HDR_PLUS) != nullptr) {
    media.left_out.emplace_back("HDR10+ data: it describes the unfiltered pictures");
  }
  if (still && has_exif(first))
    media.left_out.emplace_back("EXIF and text tags: they may hold an unfiltered thumbnail");
}

void drop_thumbnails(const AVFrame& first, Orientation orientation, Media& media) {
  std::erase_if(media.others, [&](const Track& track) {
    if (!track.cover || !is_thumbnail_of(track, first, orientation)) return false;
    media.left_out.push_back(track.label() + ": it shows the unfiltered picture");
    return true;
  });
}

/// One pass over an input.
struct Reading {
  Reading(const InputSettings& settings, FrameMemory& memory, const std::stop_token& stop)
      : demuxer(settings, stop),
        decoder(settings, &demuxer.context(), demuxer.video(), demuxer.is_still() || settings.low_delay,
                memory),
        reader(settings, demuxer, decoder, tracks_with_packets(list_tracks(demuxer)), stop) {}

  Demuxer demuxer;
  StreamDecoder decoder;
  CutReader reader;
};

}  // namespace

class FileSource::State {
 public:
  State(const InputSettings& settings, FrameMemory& memory, const std::stop_token& stop)
      : settings_(settings),
        memory_(memory),
        stop_(stop),
        reading_(std::make_unique<Reading>(settings, memory, stop)),
        media_(list_tracks(reading_->demuxer)) {
    media_.chapters = reading_->reader.chapters();
    media_.cut_at_start = settings.start > 0;
    if (media_.cut_at_start) {  // These name the time of a picture that is cut off.
      media_.tags.erase_prefix("timecode");
      media_.video.tags.erase_prefix("timecode");
    }
    while (read_ahead_.empty() || !read_ahead_.back().picture) {
      std::optional<CutReader::Item> item = reading_->reader.read();
      if (!item)
        throw Error(
            fmt::format("Cannot filter {}: {}.", reading_->demuxer.name(), why_no_picture(settings, stop)));
      read_ahead_.push_back(std::move(*item));
    }
    if (needs_dolby_vision(media_.video, *read_ahead_.back().picture)) {
      throw Error(
          fmt::format("Cannot filter {}: its colours can be read only with its Dolby Vision data, as in "
                      "profile 5. Use a copy that is also HDR10 or HLG.",
                      reading_->demuxer.name()));
    }
    learn_from(*read_ahead_.back().picture);
  }

  std::optional<Frame> read() {
    std::optional<CutReader::Item> item;
    if (read_ahead_.empty()) {
      item = reading_->reader.read();
    } else {
      item = std::move(read_ahead_.front());
      read_ahead_.pop_front();
    }
    if (!item) {
      note_late_tracks();
      return std::nullopt;
    }
    auto baggage = std::make_shared<Baggage>();
    baggage->packets = std::move(item->packets);
    Frame frame = item->picture ? to_frame(*item->picture, *baggage) : Frame{};
    frame.baggage = std::move(baggage);
    frame.time = time_;
    frame.arrival = reading_->demuxer.last_arrival();
    return frame;
  }

  [[nodiscard]] const VideoInfo& info() const { return info_; }
  [[nodiscard]] const Media& media() const { return media_; }
  [[nodiscard]] std::int64_t damaged() const {
    return reading_->demuxer.damaged() + reading_->decoder.damaged() + lost_tracks_;
  }
  [[nodiscard]] const std::vector<std::string>& late_losses() const { return late_losses_; }
  [[nodiscard]] std::vector<std::string> description() const {
    std::vector<std::string> lines = reading_->decoder.describe();
    lines.insert(lines.begin(),
                 fmt::format("demuxer: {}, stream {}", media_.container->name, media_.video.index));
    if (!host_work_.empty()) lines.push_back(host_work_);
    return lines;
  }

  [[nodiscard]] bool can_read_again() const { return settings_.path != "-" && !media_.files.empty(); }

  [[nodiscard]] Survey survey() const {
    Reading again(settings_, memory_, stop_);
    return survey_packets(again.reader, first_pts_, settings_.frames);
  }

  void decode_from(std::int64_t time) {
    settings_.starts_midway = true;
    read_ahead_.clear();
    reading_ = std::make_unique<Reading>(settings_, memory_, stop_);
    reading_->reader.decode_from(time);
  }

  [[nodiscard]] double seconds_at(std::int64_t time) const {
    return static_cast<double>(av_sat_sub64(time, first_pts_)) * av_q2d(media_.video.time_base);
  }

 private:
  [[nodiscard]] std::string why_no_picture(const InputSettings& settings, const std::stop_token& stop) const {
    if (stop.stop_requested()) return "stopped before its first picture";
    if (!reading_->decoder.last_failure().empty())
      return "no picture decodes: " + reading_->decoder.last_failure();
    if (settings.start > 0 || settings.duration)
      return "it has no picture within input.start and input.duration";
    return "its video has no pictures";
  }

  /// Lost pictures or sound count as damage. A DVD's subtitles commonly appear late, and are only named.
  void note_late_tracks() {
    const std::vector<Track> tracks = reading_->reader.late_tracks();
    late_losses_.clear();
    for (const Track& track : tracks) late_losses_.push_back(track.label() + ": it first appears midway");
    if (settings_.live) {  // Its report outlasts many connections.
      for (const std::string& loss : late_losses_) spdlog::warn("left out: {}", loss);
    }
    lost_tracks_ = std::ranges::count_if(tracks, [](const Track& track) {
      const AVMediaType kind = track.parameters->codec_type;
      return kind == AVMEDIA_TYPE_VIDEO || kind == AVMEDIA_TYPE_AUDIO;
    });
  }

  void learn_from(AVFrame& first) {
    const auto stored = static_cast<AVPixelFormat>(first.format);
    // Palettes, GIF and browsers' recordings come with alpha whether they use it or not.
    const bool webm_alpha = declares_webm_alpha(reading_->demuxer.video());
    const bool nominal_alpha =
        stored == AV_PIX_FMT_PAL8 || media_.video.parameters->codec_id == AV_CODEC_ID_GIF || webm_alpha;
    media_.transparent = nominal_alpha ? has_transparency(first) : traits_of(stored).alpha;
    // In WebM, each picture has alpha or not.
    const PixelFormat& format = working_format(
        webm_alpha && stored == AV_PIX_FMT_YUV420P ? AV_PIX_FMT_YUVA420P : stored, media_.transparent);

    Scan scan = scan_of(first);
    const AVFieldOrder order = media_.video.parameters->field_order;
    if (scan == Scan::progressive && order > AV_FIELD_PROGRESSIVE) {
      // libav writes TB for "top first", and its decoders read it so, whatever its header says.
      scan = order == AV_FIELD_TT || order == AV_FIELD_TB ? Scan::top_first : Scan::bottom_first;
      // These codecs can mix progressive pictures with interlaced ones. Many others have no flag for either.
      if (!is_one_of(avcodec_get_name(media_.video.parameters->codec_id), "h264,hevc,mpeg2video,vc1"))
        unflagged_scan_ = scan;
    }
    Turn turn = find_turn(media_.video, first, scan != Scan::progressive);
    info_ = {.type = {first.width, first.height, &format, colour_of(first)},
             .orientation = turn.orientation,
             .still = reading_->demuxer.is_still(),
             .interlaced = scan != Scan::progressive,
             .duration = reading_->reader.expected_seconds(),
             .pictures = reading_->decoder.expected_pictures(),
             .suits_a_gpu = reading_->decoder.suits_a_gpu()};
    info_.type.colour.premultiplied =
        format.has_alpha() &&
        (is_tagged_premultiplied(first) || always_premultiplies(media_.video.parameters->codec_id));
    first_pts_ = first.pts;

    name_lost_records(first, info_.still, media_);
    const bool must_fetch = memory_of(first) == Memory::device && !media_.others.empty();
    const FramePtr fetched =
        must_fetch ? copy_to(memory_, first, *reading_->decoder.gpu()->take_lane()) : nullptr;
    drop_thumbnails(fetched ? *fetched : first, turn.orientation, media_);
    media_.video.side_data = lasting_records(media_.video, first);
    if (turn.kept_matrix) media_.video.side_data.push_back(std::move(*turn.kept_matrix));
    media_.scan = upright(scan);
    media_.frame_rate = reading_->reader.frame_rate();
    media_.mean_rate = reading_->reader.mean_rate();
    const AVRational aspect =
        av_guess_sample_aspect_ratio(&reading_->demuxer.context(), &reading_->demuxer.video(), &first);
    media_.pixel_aspect = turn.orientation.transpose && aspect.num > 0 ? av_inv_q(aspect) : aspect;
    media_.matrix = first.colorspace;
    media_.primaries = first.color_primaries;
    media_.transfer = first.color_trc;

    if (kernel_format(stored) != &format) {
      host_work_ = fmt::format("host conversion: {} to {} by libswscale", av_get_pix_fmt_name(stored),
                               info_.type.format->name);
    } else if (!lies_in_slot(first)) {
      host_work_ = "host copy: this decoder cannot write into the ring";
    } else if (is_misaligned(first)) {
      host_work_ = "host copy: the picture is cropped on the left";
    }
  }

  /// Turning an even number of rows upside down makes the top field the bottom one.
  [[nodiscard]] Scan upright(Scan scan) const {
    if (scan == Scan::progressive || info_.orientation.transpose) return Scan::progressive;
    if (!info_.orientation.flip_y || info_.type.height % 2 != 0) return scan;
    return scan == Scan::top_first ? Scan::bottom_first : Scan::top_first;
  }

  Frame to_frame(AVFrame& picture, Baggage& baggage) {
    baggage.pts = picture.pts;
    baggage.duration = duration_of(picture);
    if (scan_of(picture) == Scan::progressive) set_scan(picture, unflagged_scan_);
    baggage.scan = upright(scan_of(picture));
    if (const AVFrameSideData* captions = av_frame_get_side_data(&picture, AV_FRAME_DATA_A53_CC)) {
      baggage.captions.assign(captions->data, captions->data + captions->size);
    }
    time_ = seconds_at(picture.pts);

    Frame frame = fit_in_slot(picture, colour_of(picture, info_.type.colour), info_.type, scaler_, memory_,
                              reading_->decoder.gpu());
    if (frame.image) {
      frame.image->interlaced = baggage.scan != Scan::progressive;
      frame.image->bottom_field_first = baggage.scan == Scan::bottom_first;
    }
    return frame;
  }

  InputSettings settings_;
  FrameMemory& memory_;
  std::stop_token stop_;
  std::unique_ptr<Reading> reading_;
  Media media_;
  std::vector<std::string> late_losses_;
  std::atomic<std::int64_t> lost_tracks_ = 0;
  Scaler scaler_;
  std::deque<CutReader::Item> read_ahead_;  ///< Up to the first picture.
  VideoInfo info_;
  std::string host_work_;
  Scan unflagged_scan_ = Scan::progressive;  ///< Of a picture that its decoder does not call interlaced.
  std::int64_t first_pts_ = 0;
  double time_ = 0;
};

FileSource::FileSource(const InputSettings& settings, FrameMemory& memory, const std::stop_token& stop)
    : state_(std::make_unique<State>(settings, memory, stop)) {}
FileSource::~FileSource() = default;

std::optional<Frame> FileSource::read() { return state_->read(); }
const std::vector<std::string>& FileSource::late_losses() const { return state_->late_losses(); }
const VideoInfo& FileSource::info() const { return state_->info(); }
std::int64_t FileSource::damaged() const { return state_->damaged(); }
std::vector<std::string> FileSource::describe() const { return state_->description(); }
const Media& FileSource::media() const { return state_->media(); }
bool FileSource::can_read_again() const { return state_->can_read_again(); }
Survey FileSource::survey() const { return state_->survey(); }
void FileSource::decode_from(std::int64_t time) { state_->decode_from(time); }
double FileSource::seconds_at(std::int64_t time) const { return state_->seconds_at(time); }

}  // namespace framefuse::io
