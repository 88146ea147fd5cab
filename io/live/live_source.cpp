#include "io/live/live_source.hpp"

#include <spdlog/spdlog.h>

#include <algorithm>
#include <limits>
#include <utility>

#include "framefuse/error.hpp"
#include "io/baggage.hpp"
#include "io/live/live_clock.hpp"
#include "io/live/live_connection.hpp"
#include "io/live/microphone.hpp"
#include "io/slot_frame.hpp"

namespace framefuse::io {
namespace {

using namespace std::chrono_literals;

constexpr auto between_tries = 500ms;
/// A paced input that is later than this, as after a suspend, goes on from there rather than catching up.
constexpr auto most_catching_up = 250ms;
/// Far above any track of an input.
constexpr int microphone_index = 1 << 20;

double in_seconds(std::int64_t time) { return static_cast<double>(time) / AV_TIME_BASE; }

const Track* find_track(const Media& media, int index) {
  const auto found = std::ranges::find(media.others, index, &Track::index);
  return found == media.others.end() ? nullptr : &*found;
}

bool is_same_kind(const Track& one, const Track& other) {
  const auto kind = [](const Track& track) {
    const AVCodecParameters& of = *track.parameters;
    return std::tuple(of.codec_id, of.sample_rate, of.ch_layout.nb_channels, track.time_base.num,
                      track.time_base.den);
  };
  return kind(one) == kind(other);
}

}  // namespace

struct LiveSource::State {
  State(const InputSettings& input, FrameMemory& frame_memory, std::stop_token stop_token)
      : settings(input),
        memory(frame_memory),
        stop(std::move(stop_token)),
        connection(std::in_place, input, memory, stop),
        info(connection->source().info()),
        media(connection->source().media()),
        description(connection->source().describe()),
        is_camera(is_video_device(input.path)),
        is_stream(is_url(input.path) && !info.duration),
        is_file(!is_camera && !is_stream &&
                (is_url(input.path) || (input.path != "-" && !media.files.empty()))),
        // HLS arrives in segments of seconds.
        paced(!is_camera && input.pace.value_or(!is_stream || is_one_of(media.container->name, "hls"))),
        timed_by_arrival(!paced && (is_camera || (media.container->flags & AVFMT_NOTIMESTAMPS) != 0)) {
    media.video.time_base = live_time_base;
    media.chapters.clear();
    if (!input.microphone.empty()) {
      media.others.push_back(microphone.emplace(input.microphone, microphone_index).track());
      description.push_back("microphone: " + input.microphone);
    }
    if (paced) description.emplace_back("each picture is held until its time");
  }

  std::optional<Frame> read() {
    if (started == Clock::time_point()) started = Clock::now();
    while (!stop.stop_requested() && (!settings.frames || frames < *settings.frames)) {
      follow_requests();
      if (stop.stop_requested()) break;  // A camera that was released stays off.
      // A camera's JPEG is decoded after it arrives, so a file's is too.
      const bool decodes_on_time = paced && is_file && media.video.parameters->codec_id == AV_CODEC_ID_MJPEG;
      if (decodes_on_time && !hold_until(clock.end())) continue;
      std::optional<Frame> frame = next_picture();
      if (!frame) {
        if (!go_on_after_end()) break;
        continue;
      }
      if (!frame->image) {
        place_packets(*frame->baggage, clock.end());
        frame->arrival.reset();
        return frame;
      }
      const Clock::time_point arrival = std::max(frame->arrival.value_or(Clock::now()), started);
      const std::int64_t time = place(*frame, arrival);
      if (settings.duration && frame->time >= *settings.duration) break;
      const Clock::duration decoding = decodes_on_time ? Clock::now() - arrival : Clock::duration();
      if (paced && !hold_until(time)) continue;
      frame->arrival = paced ? Clock::now() - decoding : arrival;
      clock.note_arrival(*frame->arrival);
      ++frames;
      return frame;
    }
    connection.reset();
    return std::nullopt;
  }

  /// Acts on `seek` and `set_wanted`.
  void follow_requests() {
    std::unique_lock lock(mutex);
    if (!wanted) {
      lock.unlock();
      connection.reset();
      spdlog::info("nobody is watching, so the camera is released");
      lock.lock();
      if (requested.wait(lock, stop, [this] { return wanted; })) spdlog::info("the camera is wanted again");
    }
    const std::optional<double> target = std::exchange(seek_target, std::nullopt);
    lock.unlock();
    if (target && !info.still) play_from(*target);
  }

  void play_from(double seconds) {
    connection.reset();
    part_position = seconds;
    if (due_origin) due_origin = std::max(*due_origin, Clock::now() - std::chrono::microseconds(clock.end()));
  }

  /// False where a seek or a stop cuts the wait short.
  bool hold_until(std::int64_t time) {
    constexpr double longest = 1e9;  // Fits in nanoseconds.
    const Clock::duration offset = in_clock_units(std::min(in_seconds(time), longest));
    const Clock::time_point latest_origin = Clock::now() - offset;
    const Clock::duration slack = std::exchange(reopened, false) ? 0ms : most_catching_up;
    if (!due_origin || latest_origin > *due_origin + slack) due_origin = latest_origin;
    if (latest_origin >= *due_origin) return true;
    std::unique_lock lock(mutex);
    if (requested.wait_until(lock, stop, *due_origin + offset, [this] { return seek_target.has_value(); })) {
      due_origin.reset();
      return false;
    }
    return !stop.stop_requested();
  }

  void reopen() {
    InputSettings part = settings;
    part.start += part_position;
    // The same name may now belong to another camera, which the user has not chosen to show.
    if (connection.emplace(part, memory, stop).source().describe().front() != description.front() &&
        is_camera)
      throw Error(fmt::format("\"{}\" is now another camera.", settings.path));
    clock.begin_part(can_lose_signal() ? LiveClock::Seam::true_gap : LiveClock::Seam::tight);
    reopened = true;
  }

  /// Nothing at the end of a part, or where it has failed.
  std::optional<Frame> next_picture() {
    if (still) {
      clock.begin_part(LiveClock::Seam::tight);
      return share_frame(*still);
    }
    try {
      if (!connection) reopen();
      std::optional<Frame> frame = connection->read();
      damaged += connection->take_damaged();
      dropped += connection->take_dropped();
      if (!frame && is_stream && settings.reconnect && !stop.stop_requested())
        throw Error(fmt::format("The stream \"{}\" has ended.", settings.path));
      if (!frame || !frame->image) return frame;
      if (!std::exchange(failure, {}).empty()) {
        ++reconnections;
        spdlog::info("the input is back");
      }
      if (info.still && settings.loop) still = share_frame(*frame);
      return frame;
    } catch (const Error& error) {
      const bool sought_past_end = !connection && part_position > 0;
      if (stop.stop_requested() || sought_past_end) return std::nullopt;
      if (!can_lose_signal() || !settings.reconnect) throw;
      if (failure != error.what()) spdlog::warn("{} Trying again.", error.what());
      failure = error.what();
      return std::nullopt;
    }
  }

  bool go_on_after_end() {
    if (!failure.empty()) {
      connection.reset();
      std::unique_lock lock(mutex);
      requested.wait_for(lock, stop, between_tries, [] { return false; });
      return !settings.duration || in_seconds(clock.now()) < *settings.duration;
    }
    if (!settings.loop || !is_file) return false;
    play_from(0);
    return true;
  }

  /// Keeps the packets that start before `end` and whose tracks the outputs know.
  void place_packets(Baggage& baggage, std::int64_t end) const {
    std::erase_if(baggage.packets, [&](const PacketPtr& packet) {
      const Track* was = find_track(media, packet->stream_index);
      const Track* is = find_track(connection.value().source().media(), packet->stream_index);
      return was == nullptr || is == nullptr || !is_same_kind(*was, *is) ||
             !clock.place(*packet, is->time_base) ||
             av_rescale_q(packet->pts, is->time_base, microseconds) >= end;
    });
  }

  /// Gives a connection's frame the run's type, tracks and time, and returns that time.
  std::int64_t place(Frame& frame, Clock::time_point arrival) {
    const Media& own = connection.value().source().media();
    Baggage& baggage = *frame.baggage;
    const auto since_start = std::chrono::duration_cast<std::chrono::microseconds>(arrival - started);
    const std::int64_t duration = av_rescale_q(baggage.duration, own.video.time_base, microseconds);
    const std::int64_t time = clock.place(
        timed_by_arrival ? since_start.count() : av_rescale_q(baggage.pts, own.video.time_base, microseconds),
        duration);
    position = part_position + frame.time;
    frame.time = in_seconds(time);
    baggage.pts = av_rescale_q(time, microseconds, live_time_base);
    baggage.duration = av_rescale_q(duration, microseconds, live_time_base);
    place_packets(baggage, std::numeric_limits<std::int64_t>::max());
    if (frame.image.value().type != info.type) convert(frame);
    return time;
  }

  void convert(Frame& frame) {
    const Image found = frame.image.value();
    const FramePtr picture = wrap(frame);
    set_scan(*picture, frame.baggage->scan);  // The scaler then keeps the fields apart.
    Gpu* gpu = settings.gpu.valid() ? settings.gpu.get().get() : nullptr;
    take_pixels(frame, fit_in_slot(*picture, found.type.colour, info.type, scaler, memory, gpu));
    frame.image.value().interlaced = found.interlaced;
    frame.image.value().bottom_field_first = found.bottom_field_first;
  }

  [[nodiscard]] bool can_lose_signal() const { return is_camera || is_stream; }

  const InputSettings settings;
  FrameMemory& memory;
  const std::stop_token stop;
  std::optional<LiveConnection> connection;
  // Of the first connection.
  const VideoInfo info;
  Media media;
  std::vector<std::string> description;
  const bool is_camera;
  const bool is_stream;
  const bool is_file;  ///< It can be read again, from any time.
  const bool paced;
  const bool timed_by_arrival;

  // For the thread that reads.
  Clock::time_point started;
  std::optional<Clock::time_point> due_origin;  ///< When time 0 is due.
  bool reopened = false;                        ///< The time that this took is not caught up.
  double part_position = 0;
  std::int64_t frames = 0;
  std::string failure;  ///< Empty while pictures come.
  std::optional<Frame> still;
  Scaler scaler;

  LiveClock clock;
  std::optional<Microphone> microphone;
  std::atomic<double> position = 0;
  std::atomic<std::int64_t> damaged = 0;
  std::atomic<std::int64_t> dropped = 0;
  std::atomic<std::int64_t> reconnections = 0;

  std::mutex mutex;
  std::condition_variable_any requested;
  std::optional<double> seek_target;
  bool wanted = true;
};

LiveSource::LiveSource(const InputSettings& settings, FrameMemory& memory, std::stop_token stop)
    : state_(std::make_unique<State>(settings, memory, std::move(stop))) {}
LiveSource::~LiveSource() = default;

std::optional<Frame> LiveSource::read() { return state_->read(); }

void LiveSource::seek(double seconds) {
  if (!state_->is_file) return;
  const std::lock_guard lock(state_->mutex);
  state_->seek_target = seconds > 0 ? seconds : 0;
  state_->requested.notify_all();
}

void LiveSource::set_wanted(bool wanted) {
  if (!state_->settings.on_demand) return;
  const std::lock_guard lock(state_->mutex);
  if (std::exchange(state_->wanted, wanted) != wanted) state_->requested.notify_all();
}

Frame LiveSource::filler() {
  const std::int64_t now = state_->clock.reserve_now();
  Frame frame;
  frame.time = in_seconds(now);
  frame.baggage = std::make_shared<Baggage>();
  frame.baggage->pts = av_rescale_q(now, microseconds, live_time_base);
  frame.baggage->duration = av_rescale_q(1, av_inv_q(media().frame_rate), live_time_base);
  return frame;
}

void LiveSource::add_sound(Frame& frame) {
  if (!frame.baggage) frame.baggage = std::make_shared<Baggage>();
  if (!state_->microphone || !state_->clock.is_running()) return;
  if (PacketPtr sound = state_->microphone->collect(state_->clock.now()))
    frame.baggage->packets.push_back(std::move(sound));
}

bool LiveSource::has_microphone() const { return state_->microphone.has_value(); }
bool LiveSource::can_seek() const { return state_->is_file && !state_->info.still; }
double LiveSource::position() const { return state_->position; }
bool LiveSource::can_lose_signal() const { return state_->can_lose_signal(); }
double LiveSource::frame_rate() const { return av_q2d(media().frame_rate); }
std::int64_t LiveSource::reconnections() const { return state_->reconnections; }
const VideoInfo& LiveSource::info() const { return state_->info; }
const Media& LiveSource::media() const { return state_->media; }
std::vector<std::string> LiveSource::describe() const { return state_->description; }
std::int64_t LiveSource::damaged() const { return state_->damaged; }
std::int64_t LiveSource::dropped() const { return state_->dropped; }

}  // namespace framefuse::io
