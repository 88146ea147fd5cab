#include "io/decode/demuxer.hpp"

extern "C" {
#include <libavcodec/adts_parser.h>
#include <libavutil/avstring.h>
}

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <cstring>
#include <fstream>
#include <iomanip>
#include <set>
#include <thread>

#include "framefuse/error.hpp"
#include "framefuse/image.hpp"
#include "io/live/live_options.hpp"
#include "io/numbered_name.hpp"
#include "io/parts/part_file.hpp"
#include "kernels/nearest_name.hpp"

namespace framefuse::io {
namespace {

/// A demuxer's name may itself be a list, such as "matroska,webm", and it then goes by the first.
std::string first_name(const AVInputFormat& format) { return {format.name, std::strcspn(format.name, ",")}; }

/// AAC in MPEG-TS is described by each packet, and the muxers of MP4 and Matroska give up at one that is not.
bool lacks_its_header(const AVPacket& packet, const AVFormatContext& input) {
  const AVCodecParameters& track = *input.streams[packet.stream_index]->codecpar;
  if (track.codec_id != AV_CODEC_ID_AAC || track.extradata_size > 0 ||
      !is_one_of(input.iformat->name, "mpegts,hls"))
    return false;
  std::uint32_t samples = 0;
  std::uint8_t frames = 0;
  if (packet.size < AV_AAC_ADTS_HEADER_SIZE || av_adts_header_parse(packet.data, &samples, &frames) < 0)
    return true;
  // No encoder writes several frames with checksums, and noise that starts like a header often claims to.
  return frames > 1 && packet.data[1] % 2 == 0;
}

const AVInputFormat* find_demuxer(const std::string& name) {
  if (name.empty()) return nullptr;
  if (const AVInputFormat* format = av_find_input_format(name.c_str())) return format;
  std::vector<std::string> names;
  void* cursor = nullptr;
  while (const AVInputFormat* format = av_demuxer_iterate(&cursor)) names.push_back(first_name(*format));
  throw ConfigError(
      fmt::format("input.format: there is no format \"{}\".{}", name, did_you_mean(name, names)));
}

bool is_moving_video(const AVStream& stream) {
  return stream.codecpar->codec_type == AVMEDIA_TYPE_VIDEO &&
         (stream.disposition & (AV_DISPOSITION_ATTACHED_PIC | AV_DISPOSITION_TIMED_THUMBNAILS)) == 0;
}

bool is_picture_file(const AVInputFormat& format, const std::string& path) {
  std::error_code unknown;
  const std::string file = path == "-" ? std::filesystem::canonical("/dev/stdin", unknown).string() : path;
  const std::string_view name = format.name;
  return name == "image2" || (name.ends_with("_pipe") && av_match_ext(file.c_str(), "mjpeg,mjpg") == 0);
}

bool is_playlist(const std::filesystem::path& file) {
  std::string word;
  std::ifstream(file) >> std::setw(16) >> word;
  return word == "#EXTM3U" || word == "ffconcat";
}

/// Whatever may be a file's name in a line of an ffconcat, HLS or DASH list.
std::vector<std::string> names_in(const std::string& line) {
  constexpr const char* spaces = " \t\r";
  const char* rest = line.c_str() + std::strspn(line.c_str(), spaces);
  rest += std::strcspn(rest, spaces);  // The directive.
  const std::unique_ptr<char, decltype(&av_free)> argument(allocated(av_get_token(&rest, spaces)), av_free);
  std::vector<std::string> names{argument.get(), line.substr(0, line.find_last_not_of(spaces) + 1)};
  for (std::size_t from = 0, to = 0; to != std::string::npos; from = to + 1) {
    to = line.find_first_of("\"<>", from);
    names.push_back(line.substr(from, to - from));
  }
  return names;
}

/// libav opens the files of a playlist only as it reaches them, which is too late to protect them.
void add_listed_files(const std::filesystem::path& playlist, std::vector<FileIdentity>& files) {
  std::set<FileIdentity> known(files.begin(), files.end());
  for (std::vector unread{playlist}; !unread.empty();) {
    const std::filesystem::path list = std::move(unread.back());
    unread.pop_back();
    std::ifstream text(list);
    for (std::string line; std::getline(text, line);) {
      for (const std::string& name : names_in(line)) {
        const std::filesystem::path file = list.parent_path() / name;
        const std::vector<FileIdentity> found = identify(file);
        if (found.empty() || !known.insert(found.front()).second) continue;
        files.push_back(found.front());
        if (is_playlist(file)) unread.push_back(file);
      }
    }
  }
}

constexpr int gif_trailer = ';';

/// Follows the blocks of a GIF up to where it has been read. Anything may come after its trailer.
bool has_passed_gif_trailer(AVIOContext& bytes) {
  const std::int64_t reached = avio_tell(&bytes);
  const auto skip_palette = [&](int flags, int more) {
    avio_skip(&bytes, more + ((flags & 0x80) != 0 ? 6 << (flags & 7) : 0));
  };
  const auto next = [&] { return avio_tell(&bytes) < reached ? avio_r8(&bytes) : 0; };
  if (avio_seek(&bytes, 10, SEEK_SET) < 0) return false;
  skip_palette(next(), 2);
  int kind = next();
  for (; kind == '!' || kind == ','; kind = next()) {
    avio_skip(&bytes, kind == '!' ? 1 : 8);  // An extension's label, or a picture's place.
    if (kind == ',') skip_palette(next(), 1);
    while (const int size = next()) avio_skip(&bytes, size);
  }
  return avio_seek(&bytes, reached, SEEK_SET) >= 0 && kind == gif_trailer;
}

std::string without_file_scheme(const std::string& path) {
  constexpr std::string_view scheme = "file://";
  return path.starts_with(scheme) ? path.substr(scheme.size()) : path;
}

}  // namespace

void check_picture_size(int width, int height) {
  if (width > max_image_side || height > max_image_side) {
    throw Error(fmt::format("The picture is {0}x{1}; the limit is {2}x{2}.", width, height, max_image_side));
  }
}

Demuxer::Demuxer(const InputSettings& settings, std::stop_token stop)
    : stop_(std::move(stop)), name_(settings.path == "-" ? "standard input" : '"' + settings.path + '"') {
  capture_libav_log();
  const AVInputFormat* format = find_demuxer(settings.format);
  Dictionary options;
  const std::string path = without_file_scheme(settings.path);
  const std::string url = locate(path, format, options);
  if (settings.low_delay) set_live_demuxer_options(options);

  if (file_ && starts_as_a_part(*file_->context())) {
    throw Error(
        fmt::format("Cannot read {}: it is one part of a video. framefuse join makes the whole.", name_));
  }

  AVFormatContext* opened = allocated(avformat_alloc_context());
  opened->interrupt_callback = interrupt_on(stop_);
  opened->pb = file_ ? file_->context() : nullptr;
  const int result =
      avformat_open_input(&opened, url.c_str(), format, options.address());  // Frees on failure.
  context_.reset(opened);
  if (result < 0 && file_ && file_->context()->bytes_read == 0 && file_->context()->error == 0) {
    throw Error(fmt::format("Cannot read {}: it is empty.", name_));
  }
  check(result, fmt::format("Cannot read {} as a video or a picture", name_));

  if (file_ && !is("mpegts")) {
    file_->observe({});
    transport_.reset();
  }

  // FFmpeg would draw a text file as an animation.
  if (settings.format.empty() && is("tty")) {
    throw Error(fmt::format("Cannot read {} as a video or a picture: it is text.", name_));
  }
  if (is_tiled(*context_))
    throw Error(fmt::format("Cannot filter {}: it is stored as tiles. Convert it to PNG first.", name_));
  if (!files_.empty() && is("concat,hls,dash")) add_listed_files(path, files_);

  still_ = file_ && !files_.empty() && settings.format.empty() && is_picture_file(*context_->iformat, path);
  probe_streams();
  choose_video(settings.stream);
}

bool Demuxer::is(const char* formats) const {
  return is_one_of(first_name(*context_->iformat).c_str(), formats);
}

std::string Demuxer::locate(const std::string& path, const AVInputFormat*& format, Dictionary& options) {
  options.set("scan_all_pmts", "1");
  if (is_url(path)) {
    options.set("rw_timeout", "30000000");
    return path;
  }
  options.set("protocol_whitelist", "file,crypto,data");  // What a playlist may refer to.
  std::error_code unknown;                                // Opening the file gives the cause.
  if (const auto sequence = NumberedName::parse(path); sequence && !std::filesystem::exists(path, unknown)) {
    const std::vector<std::int64_t> numbers = sequence->existing();
    if (!numbers.empty()) {
      for (std::int64_t index = 0; index < std::ssize(numbers); ++index) {
        const std::filesystem::path file = sequence->path_of(numbers.front() + index);
        const std::vector<FileIdentity> found = identify(file);
        if (found.empty())
          throw Error(fmt::format("Cannot read {}: \"{}\" is missing.", name_, file.string()));
        files_.push_back(found.front());
      }
      numbered_files_ = std::ssize(numbers);
      format = av_find_input_format("image2");
      options.set("pattern_type", "sequence");
      options.set("start_number", std::to_string(numbers.front()));
      return "file:" + sequence->libav_pattern();
    }
  }
  file_.emplace(path, LocalFile::Mode::read, name_, stop_);
  // From the first byte, before the format is known: a pipe cannot be read again.
  file_->observe(
      [&transport = transport_.emplace()](auto position, auto bytes) { transport.feed(position, bytes); });
  files_ = identify(path == "-" ? "/dev/stdin" : path);
  options.set("pattern_type", "none");
  return path == "-" ? "" : "file:" + path;
}

void Demuxer::probe_streams() {
  for (const AVStream* stream : std::span(context_->streams, context_->nb_streams)) {
    if (is_moving_video(*stream)) check_picture_size(stream->codecpar->width, stream->codecpar->height);
  }
  // A picture has nothing to find but what decoding it shows, and probing would decode it twice.
  if (still_ && context_->nb_streams == 1 && context_->streams[0]->codecpar->codec_id != AV_CODEC_ID_NONE &&
      !is("image2")) {
    return;
  }
  const int result = avformat_find_stream_info(context_.get(), nullptr);
  if (result < 0) check(result, "Cannot read " + name_);
  damaged_ += take_complaints().container_errors;
}

void Demuxer::choose_video(std::optional<int> index) {
  std::vector<AVStream*> videos;
  std::vector<int> indices;
  for (AVStream* stream : std::span(context_->streams, context_->nb_streams)) {
    if (!is_moving_video(*stream)) continue;
    indices.push_back(stream->index);
    if (!index || *index == stream->index) videos.push_back(stream);
  }
  if (indices.empty()) throw Error(fmt::format("Cannot filter {}: it has no video.", name_));
  if (videos.empty()) {
    throw ConfigError(fmt::format("input.stream: {} has no video stream {}; its video streams are: {}.",
                                  name_, index.value_or(0), fmt::join(indices, ", ")));
  }
  video_ = std::ranges::max(videos, {}, [](const AVStream* stream) {
    const std::int64_t pixels = std::int64_t{stream->codecpar->width} * stream->codecpar->height;
    // An animated AVIF also has its first picture as a stream, which is alike in all else.
    return std::tuple(pixels > 0, stream->disposition & AV_DISPOSITION_DEFAULT, pixels,
                      stream->nb_frames != 1);
  });
  check_picture_size(video_->codecpar->width, video_->codecpar->height);
}

PacketPtr Demuxer::read() {
  constexpr int most_failures_in_a_row = 1000;
  PacketPtr packet = make_packet();
  for (int failures = 0; failures < most_failures_in_a_row;) {
    take_complaints();
    const int result = av_read_frame(context_.get(), packet.get());
    if (stop_.stop_requested()) return nullptr;
    if (result == AVERROR(EAGAIN)) {
      std::this_thread::sleep_for(std::chrono::milliseconds(1));
      continue;
    }
    const AVIOContext* bytes = context_->pb;
    if (result < 0 && bytes != nullptr && bytes->error < 0 && bytes->error != AVERROR_EOF) {
      check(bytes->error, "Cannot read " + name_);
    }
    if (result == AVERROR(ENOMEM) || result == AVERROR(ETIMEDOUT)) check(result, "Cannot read " + name_);
    if (result < 0 && skip_numbered_file()) continue;
    if (result < 0 && failures == 0 && is("gif") && has_passed_gif_trailer(*context_->pb)) break;
    // MPEG-TS also flags the seam of two whole files that were joined, so it has a check of its own.
    const bool flagged = result >= 0 && (packet->flags & AV_PKT_FLAG_CORRUPT) != 0 && !is("mpegts,hls");
    const bool failed = result < 0 && result != AVERROR_EOF;
    const bool cut_short = result == AVERROR_EOF && ended_inside_a_picture();
    const bool lost = lost_transport_packets(result == AVERROR_EOF ? INT64_MAX : packet->pos);
    if (failures == 0 && (flagged || failed || lost || cut_short || take_complaints().container_errors > 0))
      ++damaged_;
    if (result >= 0 && lacks_its_header(*packet, *context_)) {
      // A stream may start in mid-packet.
      if (end_of_last_packet_ > 0 && !lost) ++damaged_;
      av_packet_unref(packet.get());
      continue;
    }
    if (result >= 0) {
      end_of_last_packet_ = packet->pos + packet->size;
      ++packets_;
      if (packet->stream_index == video_->index) last_arrival_ = Clock::now();
      return packet;
    }
    if (!failed) break;
    ++failures;
  }
  return nullptr;
}

bool Demuxer::skip_numbered_file() {
  if (packets_ >= numbered_files_) return false;
  ++damaged_;
  if (++packets_ == numbered_files_) return false;
  check(av_seek_frame(context_.get(), video_->index, packets_, 0), "Cannot read " + name_);
  return true;
}

bool Demuxer::lost_transport_packets(std::int64_t position) {
  if (!transport_) return false;
  bool lost = false;
  while (const std::optional<TransportCheck::Fault> fault = transport_->take_fault(position)) {
    const auto suffers = [&](const AVStream* stream) {
      return stream->discard != AVDISCARD_ALL && stream->id == fault->pid.value_or(stream->id);
    };
    lost = lost || std::ranges::any_of(std::span(context_->streams, context_->nb_streams), suffers);
  }
  return lost;
}

bool Demuxer::ended_inside_a_picture() const {
  if (!file_) return false;
  AVIOContext* bytes = file_->context();
  const std::int64_t size = bytes->seekable != 0 ? avio_size(bytes) : bytes->bytes_read;
  if (is("yuv4mpegpipe")) return size > end_of_last_packet_;
  return is("gif") && avio_seek(bytes, size - 1, SEEK_SET) >= 0 && avio_r8(bytes) != gif_trailer;
}

void Demuxer::seek(std::int64_t time) {
  // Where times jump or are only counted, a packet's time is known only by reading up to it.
  const bool indexed = is("mov,matroska,nut,mxf,yuv4mpegpipe");
  if (!indexed || context_->pb == nullptr || (context_->pb->seekable & AVIO_SEEKABLE_NORMAL) == 0) return;
  if (video_->codecpar->format == AV_PIX_FMT_PAL8) return;  // Only the first packet has the palette.
  const auto keyframe_until = [&](std::int64_t ticks) {
    const AVIndexEntry* key = avformat_index_get_entry_from_timestamp(video_, ticks, AVSEEK_FLAG_BACKWARD);
    return key != nullptr ? std::optional(key->timestamp) : std::nullopt;
  };
  const auto seek_until = [&](std::int64_t ticks) {
    return av_seek_frame(context_.get(), video_->index, ticks, AVSEEK_FLAG_BACKWARD) >= 0;
  };
  const std::int64_t target = av_rescale_q(time, microseconds, video_->time_base);
  // Where the video starts later, a demuxer would go forward to it, and pass over sound.
  if (!keyframe_until(target) && !is("mxf,yuv4mpegpipe")) return;
  if (!seek_until(target)) return;
  // Not every keyframe can be decoded without the group before it. Only now is the index sure to have it.
  const std::int64_t before_key = av_sat_sub64(keyframe_until(target).value_or(target), 1);
  if (keyframe_until(before_key)) seek_until(before_key);
}

}  // namespace framefuse::io
