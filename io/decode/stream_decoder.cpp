#include "io/decode/stream_decoder.hpp"

extern "C" {
#include <libavutil/cpu.h>
#include <libavutil/imgutils.h>
}

#include <fmt/format.h>
#include <spdlog/spdlog.h>

#include <algorithm>
#include <cmath>

namespace framefuse::io {
namespace {

constexpr double full_hd = 1920 * 1080;
/// Fewer pixels than this are decoded before the other decoders would have started.
constexpr double least_pixels_for_a_team = 200 * full_hd;
/// What one core decodes of JPEG while nvJPEG starts and ends.
constexpr double jpeg_pixels_in_start_up = 200 * full_hd;
/// What a session holds itself, in pictures.
constexpr std::size_t surfaces_of_a_session = 32;

bool is_jpeg(const AVStream& stream) { return stream.codecpar->codec_id == AV_CODEC_ID_MJPEG; }

/// The driver makes NVDEC sessions one after another, in about 60 ms each, so a short job is fastest with
/// few.
int sessions_that_pay(double pixels) {
  constexpr double most = 10;  // More than any card has engines: a session waits for each picture.
  return static_cast<int>(std::clamp(std::sqrt(pixels / (60 * full_hd)), 2.0, most));
}

}  // namespace

StreamDecoder::StreamDecoder(const InputSettings& settings, const AVFormatContext* container,
                             const AVStream& stream, bool low_delay, FrameMemory& memory)
    : settings_(settings),
      stream_(stream),
      memory_(memory),
      is_file_(container != nullptr && (container->pb == nullptr || container->pb->seekable != 0)),
      gpu_(first_gpu()),
      lead_(stream, {low_delay, settings.cores, gpu_, settings.starts_midway}, memory),
      split_points_(stream, container == nullptr || (container->iformat->flags & AVFMT_NOTIMESTAMPS) != 0) {
  if (settings.live) lead_.skip_damaged_jpeg();
}

bool StreamDecoder::gpu_is_known() const {
  return !settings_.gpu.valid() ||
         settings_.gpu.wait_for(std::chrono::seconds(0)) == std::future_status::ready;
}

std::string StreamDecoder::obstacle_on(Gpu& gpu) const {
  if (!is_jpeg(stream_)) {
    const std::string obstacle = nvdec_obstacle(stream_);
    return obstacle.empty() ? "" : "NVDEC: " + obstacle;
  }
  // Where a picture's data ends early, the engines leave the rest of the picture that they decoded before.
  if (settings_.shares_gpu) return "with nvJPEG, a damaged picture could show another file of the batch";
  std::string obstacle = gpu.jpeg_obstacle();
  if (obstacle.empty() && settings_.decoder == CodecPlace::automatic && !gpu.has_jpeg_hardware())
    obstacle = "this card has no JPEG decoder";
  return obstacle;
}

/// Under auto, only live JPEG starts on the GPU: a file does not wait for CUDA to start.
std::shared_ptr<Gpu> StreamDecoder::first_gpu() {
  const bool is_wanted = settings_.decoder == CodecPlace::gpu ||
                         (settings_.decoder == CodecPlace::automatic && is_jpeg(stream_) && settings_.live);
  std::shared_ptr<Gpu> gpu;
  if (!is_wanted || !settings_.gpu.valid()) return gpu;
  settings_.outside_timeout([&] {
    if (!settings_.gpu.get()) return;
    const std::string obstacle = obstacle_on(*settings_.gpu.get());
    log_refusal(obstacle);
    if (obstacle.empty()) gpu = settings_.gpu.get();
  });
  return gpu;
}

bool StreamDecoder::suits_a_gpu() const {
  if (settings_.decoder == CodecPlace::cpu) return false;
  const bool may_split = (is_file_ || settings_.decoders > 1) && split_points_.obstacle().empty();
  return (is_jpeg(stream_) && !settings_.shares_gpu) || (may_split && nvdec_obstacle(stream_).empty());
}

void StreamDecoder::log_refusal(const std::string& refusal) {
  if (refusal.empty() || has_logged_refusal_.exchange(true)) return;
  // In a batch, it would be said of file after file.
  const bool is_routine = settings_.decoder == CodecPlace::automatic && settings_.shares_gpu;
  spdlog::log(is_routine ? spdlog::level::debug : spdlog::level::info, "decoding in software: {}", refusal);
}

int StreamDecoder::cores() const { return settings_.cores > 0 ? settings_.cores : av_cpu_count(); }

std::size_t StreamDecoder::picture_bytes() const {
  const AVCodecParameters& video = *stream_.codecpar;
  const int bytes =
      av_image_get_buffer_size(static_cast<AVPixelFormat>(video.format), video.width, video.height, 64);
  return bytes > 0 ? bytes : std::size_t{8} << 20;
}

/// One half is for the sessions, and the other for the pictures that wait.
std::size_t StreamDecoder::half_of_share(const Gpu& gpu) const {
  return gpu.spare_bytes() / 2 / av_cpu_count() * std::min(cores(), av_cpu_count());
}

StreamDecoder::Choice StreamDecoder::choose() const {
  if (settings_.live || settings_.decoders == 1) return {};
  const double pixels =
      expected_pictures_.value_or(HUGE_VAL) * stream_.codecpar->width * stream_.codecpar->height;
  if (settings_.decoders == 0 && (!is_file_ || pixels < least_pixels_for_a_team)) return {};
  const bool software_is_sooner = is_jpeg(stream_) && !gpu_ && pixels < cores() * jpeg_pixels_in_start_up;
  Choice choice;
  if (settings_.decoder != CodecPlace::cpu && !software_is_sooner && settings_.gpu.valid() &&
      settings_.gpu.get()) {
    choice.remark = obstacle_on(*settings_.gpu.get());
    if (choice.remark.empty()) choice.gpu = settings_.gpu.get();
  }
  int count = settings_.decoders;
  if (count == 0 && choice.gpu) {
    const std::size_t fitting = half_of_share(*choice.gpu) / (surfaces_of_a_session * picture_bytes());
    constexpr int two_jpeg_batches = 16;
    const int sessions = is_jpeg(stream_) ? two_jpeg_batches : sessions_that_pay(pixels);
    const int share = std::max(1, sessions * cores() / av_cpu_count());
    count = 1 + static_cast<int>(std::min<std::size_t>(fitting, share));
  } else if (count == 0) {
    // Other codecs spread over the cores by themselves.
    count = is_jpeg(stream_) && lead_.context().active_thread_type == 0 ? std::min(cores(), 16) : 1;
  }
  if (count > 1 && !split_points_.obstacle().empty())
    return {.remark = "the input cannot be split: " + split_points_.obstacle()};
  choice.added = count - 1;
  return choice;
}

void StreamDecoder::form_team() {
  has_chosen_ = true;
  const Choice choice = choose();
  if (gpu_ && !choice.remark.empty()) {
    spdlog::info("{}", choice.remark);
  } else {
    log_refusal(choice.remark);
  }
  if (choice.added == 0) return;
  constexpr std::size_t host_bytes = std::size_t{512} << 20;
  constexpr std::size_t most_slots_of_the_ring = 256;
  // With few cores, a piece in software would hold up those behind it.
  constexpr int cores_that_keep_up = 8;
  DecoderTeam::Parts parts{
      .lead = lead_,
      .lead_goes_on = !choice.gpu || gpu_ || (cores() >= cores_that_keep_up && !is_jpeg(stream_)),
      .others = {},
      .gpu = choice.gpu,
      .most_pictures = choice.gpu ? half_of_share(*choice.gpu) / picture_bytes()
                                  : std::min(host_bytes / picture_bytes(), most_slots_of_the_ring),
      .after_piece = [this](const VideoDecoder& decoder) { log_refusal(decoder.refusal()); }};
  const VideoDecoder::Setup setup{false, std::max(1, cores() / (choice.added + 1)), choice.gpu, true};
  parts.others.resize(choice.added);
  for (auto& other : parts.others) other = std::make_unique<VideoDecoder>(stream_, setup, memory_);
  spdlog::debug("decoding in pieces, with {} more of: {}", choice.added, parts.others.front()->describe());
  if (choice.gpu) gpu_ = choice.gpu;
  damage_before_team_ = lead_.damaged();
  team_.emplace(std::move(parts));
}

void StreamDecoder::send(const AVPacket* packet) {
  const bool may_split = packet != nullptr && (team_ || !has_chosen_);
  const Split split = may_split ? split_points_.next(*packet) : Split::none;
  if (!has_chosen_ && has_delivered_ && packet != nullptr && gpu_is_known()) form_team();
  if (team_) {
    team_->send(packet, split);
  } else if (gpu_) {
    settings_.outside_timeout([&] { lead_.send(packet); });
    log_refusal(lead_.refusal());
  } else {
    lead_.send(packet);
  }
}

FramePtr StreamDecoder::receive(bool read_ahead) {
  FramePtr picture = team_ ? team_->receive(read_ahead) : lead_.receive();
  has_delivered_ = has_delivered_ || picture;
  damaged_ = all_damage() - forgotten_damage_;
  return picture;
}

std::int64_t StreamDecoder::all_damage() const {
  return team_ ? damage_before_team_ + team_->damaged() : lead_.damaged();
}

void StreamDecoder::forget_damage() {
  if (team_) {
    forgotten_damage_ = all_damage();
  } else {
    lead_.forget_damage();
  }
  damaged_ = 0;
}

std::vector<std::string> StreamDecoder::describe() const {
  std::vector<std::string> lines{"decoder: " + lead_.describe()};
  const Choice choice = choose();
  if (choice.added > 0) {
    const char* place = !choice.gpu ? "in software" : is_jpeg(stream_) ? "on nvJPEG" : "on NVDEC";
    lines.push_back(fmt::format("parallel segments: {} more decoder{} {}", choice.added,
                                choice.added > 1 ? "s" : "", place));
  }
  for (const std::string& remark : {lead_.refusal(), choice.remark}) {
    if (!remark.empty()) lines.push_back(remark);
  }
  return lines;
}

}  // namespace framefuse::io
