#include "io/decode/cut_reader.hpp"

#include <algorithm>
#include <cmath>

#include "framefuse/error.hpp"

namespace framefuse::io {
namespace {

constexpr std::size_t most_held_packets = 1024;
constexpr std::size_t most_held_bytes = std::size_t{4} << 20;
/// How far behind the others a track may be stored.
constexpr std::int64_t interleaving = std::int64_t{5} * AV_TIME_BASE;

std::int64_t to_microseconds(double seconds) {
  constexpr double longest = 1e9;  // Twice this fits 64 bits in any time base.
  return std::llround(std::min(seconds, longest) * AV_TIME_BASE);
}

AVRational guess_frame_rate(const Demuxer& demuxer) {
  const AVRational rate = av_guess_frame_rate(&demuxer.context(), &demuxer.video(), nullptr);
  return rate.num > 0 && rate.den > 0 ? rate : AVRational{25, 1};
}

/// Gives `later` the headers and the palette that came with `earlier`, unless it has newer ones.
void hand_on_decoder_state(const AVPacket& earlier, AVPacket& later) {
  for (const AVPacketSideDataType type : {AV_PKT_DATA_NEW_EXTRADATA, AV_PKT_DATA_PALETTE}) {
    std::size_t size = 0;
    const std::uint8_t* bytes = av_packet_get_side_data(&earlier, type, &size);
    if (bytes != nullptr && av_packet_get_side_data(&later, type, nullptr) == nullptr)
      std::copy_n(bytes, size, allocated(av_packet_new_side_data(&later, type, size)));
  }
}

}  // namespace

CutReader::CutReader(const InputSettings& settings, Demuxer& demuxer, StreamDecoder& decoder,
                     std::set<int> carried, std::stop_token stop)
    : demuxer_(demuxer),
      decoder_(decoder),
      carried_(std::move(carried)),
      streams_at_start_(static_cast<int>(demuxer.context().nb_streams)),
      stop_(std::move(stop)),
      frame_rate_(guess_frame_rate(demuxer)),
      clock_(demuxer.video().time_base, frame_rate_, -to_microseconds(settings.start)),
      cut_at_start_(settings.start > 0),
      skipping_(cut_at_start_),
      // What follows a still's picture in its file is a preview or a gain map.
      pictures_left_(demuxer.is_still() ? 1 : settings.frames.value_or(never)) {
  const AVFormatContext& context = demuxer.context();
  origin_ = av_sat_add64(context.start_time == AV_NOPTS_VALUE ? 0 : context.start_time,
                         to_microseconds(settings.start));
  if (cut_at_start_) first_wanted_ = first_tick_from(0);
  if (settings.duration) end_ = to_microseconds(*settings.duration);

  double seconds = settings.duration.value_or(HUGE_VAL);
  if (context.duration > 0)
    seconds = std::min(seconds, static_cast<double>(context.duration) / AV_TIME_BASE - settings.start);
  if (pictures_left_ != never)
    seconds = std::min(seconds, static_cast<double>(pictures_left_) / av_q2d(frame_rate_));
  if (std::isfinite(seconds) && seconds > 0) expected_seconds_ = seconds;
  if (expected_seconds_) decoder.expect(seconds * av_q2d(mean_rate()));

  for (AVStream* stream : std::span(context.streams, context.nb_streams)) {
    if (!carried_.contains(stream->index)) {
      if (stream != &demuxer.video()) stream->discard = AVDISCARD_ALL;
    } else if (stream->codecpar->codec_type == AVMEDIA_TYPE_AUDIO) {
      sound_reached_[stream->index] = 0;
    }
  }
  // Sound may be stored well ahead of its pictures, and a subtitle that is still shown may be of any age.
  const std::int64_t lead = carried_.empty() ? AV_TIME_BASE : 2 * interleaving;
  const bool has_subtitles = carried_.size() > sound_reached_.size();
  if (!has_subtitles && to_microseconds(settings.start) > lead) demuxer.seek(origin_ - lead);
}

AVRational CutReader::mean_rate() const {
  const AVRational stated = demuxer_.video().avg_frame_rate;
  return stated.num > 0 && stated.den > 0 ? stated : frame_rate_;
}

std::vector<Track> CutReader::late_tracks() const {
  std::vector<Track> tracks;
  for (const auto& [index, time] : late_streams_) {
    if (time < end_) tracks.emplace_back(*demuxer_.context().streams[index]);
  }
  return tracks;
}

std::vector<Chapter> CutReader::chapters() const {
  std::int64_t end = end_;
  if (pictures_left_ != never && expected_seconds_) end = to_microseconds(*expected_seconds_);
  std::vector<Chapter> kept;
  for (const AVChapter* chapter : std::span(demuxer_.context().chapters, demuxer_.context().nb_chapters)) {
    const auto placed = [&](std::int64_t time) {
      return av_sat_sub64(av_rescale_q(time, chapter->time_base, microseconds), origin_);
    };
    const std::int64_t from = placed(chapter->start);
    const std::int64_t to = std::max(from, placed(chapter->end));
    if (from >= end || (cut_at_start_ && from < 0 && to <= 0)) continue;
    kept.push_back({std::max<std::int64_t>(from, 0), std::clamp<std::int64_t>(to, 0, end),
                    Dictionary(chapter->metadata)});
  }
  return kept;
}

const AVStream& CutReader::stream_of(const AVPacket& packet) const {
  return *demuxer_.context().streams[packet.stream_index];
}

std::int64_t CutReader::time_of(const AVPacket& packet) const {
  const std::int64_t ticks = packet.pts != AV_NOPTS_VALUE ? packet.pts : packet.dts;
  return ticks == AV_NOPTS_VALUE ? furthest_ : av_rescale_q(ticks, stream_of(packet).time_base, microseconds);
}

bool CutReader::counts_pictures() const {
  return (demuxer_.context().iformat->flags & AVFMT_NOTIMESTAMPS) != 0;
}

std::int64_t CutReader::first_tick_from(std::int64_t time) const {
  // A tick may be a whole frame, so the nearest one counts only where the time was rounded to milliseconds.
  constexpr std::int64_t rounding = 500;
  const AVRational time_base = video().time_base;
  const std::int64_t stored = av_sat_add64(origin_, time);
  const std::int64_t tick =
      std::max(av_rescale_q(stored, microseconds, time_base),
               av_rescale_q_rnd(av_sat_sub64(stored, rounding), microseconds, time_base, AV_ROUND_UP));
  return av_sat_sub64(tick, av_rescale_q(origin_, microseconds, time_base));
}

bool CutReader::is_past_end(std::int64_t time) const {
  return end_ != never && time >= std::max<std::int64_t>(1, first_tick_from(end_));
}

void CutReader::decode_from(std::int64_t time) {
  first_wanted_ = time;
  awaits_split_point_ = true;
  skipping_ = false;
}

bool CutReader::sound_has_ended() const {
  if (end_ == never) return false;
  return furthest_ > av_sat_add64(end_, interleaving) ||
         std::ranges::all_of(sound_reached_, [&](const auto& track) { return track.second >= end_; });
}

bool CutReader::holds_too_much() const {
  const std::size_t factor = decoder_.works_in_pieces() ? 16 : 1;
  return held_.size() > factor * most_held_packets || held_bytes_ > factor * most_held_bytes;
}

/// Not beyond the cut: damage there is not this job's.
bool CutReader::may_read_ahead() const {
  return !holds_too_much() && furthest_ < end_ && packets_ahead_ < pictures_left_;
}

bool CutReader::place_picture(AVFrame& picture) {
  --packets_ahead_;
  const AVRational time_base = demuxer_.video().time_base;
  const auto [pts, duration] =
      clock_.next(counts_pictures() ? AV_NOPTS_VALUE : picture.best_effort_timestamp, duration_of(picture));
  picture.pts = pts;
  if (pts < first_wanted_) {
    decoder_.forget_damage();  // Decoding may have begun with pictures that need earlier ones.
    return false;
  }
  if (is_past_end(pts)) {
    pictures_ended_ = true;
    return false;
  }
  set_duration(picture, duration);
  if (pictures_left_ != never && --pictures_left_ <= 0) {
    pictures_ended_ = true;
    end_ = std::min(end_, av_rescale_q(av_sat_add64(pts, duration), time_base, microseconds));
  }
  return true;
}

void CutReader::read_packet() {
  if (!skipping_ && !undecoded_.empty() && !pictures_ended_) {
    decoder_.send(undecoded_.front().get());
    undecoded_.pop_front();
    ++packets_ahead_;
    return;
  }
  PacketPtr packet = input_ended_ ? nullptr : next_packet();
  if (!packet) {
    if (awaits_split_point_ && !stop_.stop_requested())
      throw Error("Cannot read " + demuxer_.name() + ": it has changed meanwhile.");
    input_ended_ = true;
    if (!pictures_ended_) decoder_.send(nullptr);
    return;
  }
  furthest_ = std::max(furthest_, time_of(*packet));
  if (packet->stream_index != video().index) {
    hold(std::move(packet));
    return;
  }
  awaits_split_point_ = awaits_split_point_ && packet->pts != first_wanted_;
  if (!pictures_ended_ && !awaits_split_point_) queue_for_decoding(std::move(packet));
}

PacketPtr CutReader::next_packet() {
  while (PacketPtr packet = demuxer_.read()) {
    const AVStream& stream = stream_of(*packet);
    if (stream.index >= streams_at_start_) late_streams_.try_emplace(stream.index, furthest_);
    if (&stream != &video() && !carried_.contains(stream.index)) continue;
    if ((demuxer_.context().iformat->flags & AVFMT_TS_DISCONT) != 0) {
      jumps_.close(*packet, stream.time_base, stream.codecpar->codec_type == AVMEDIA_TYPE_SUBTITLE);
    }
    shift_times(*packet, -av_rescale_q(origin_, microseconds, stream.time_base));
    return packet;
  }
  return nullptr;
}

void CutReader::queue_for_decoding(PacketPtr packet) {
  constexpr std::size_t most_lead_in_bytes = std::size_t{64} << 20;
  const bool is_timed =
      (packet->pts != AV_NOPTS_VALUE || packet->dts != AV_NOPTS_VALUE) && !counts_pictures();
  skipping_ =
      skipping_ && is_timed && time_of(*packet) < -AV_TIME_BASE && lead_in_bytes_ < most_lead_in_bytes;
  if (skipping_ && (packet->flags & AV_PKT_FLAG_KEY) != 0) {
    // The group before this one stays: not every keyframe can be decoded without it.
    const auto is_key = [](const PacketPtr& queued) { return (queued->flags & AV_PKT_FLAG_KEY) != 0; };
    const auto last_key = std::find_if(undecoded_.rbegin(), undecoded_.rend(), is_key);
    if (last_key != undecoded_.rend()) {
      std::for_each(std::next(last_key), undecoded_.rend(),
                    [&](const PacketPtr& dropped) { hand_on_decoder_state(*dropped, **last_key); });
      undecoded_.erase(undecoded_.begin(), std::prev(last_key.base()));
    }
    lead_in_bytes_ = 0;
  }
  lead_in_bytes_ += packet->size;
  undecoded_.push_back(std::move(packet));
}

void CutReader::hold(PacketPtr packet) {
  const bool is_sound = sound_reached_.contains(packet->stream_index);
  if (is_sound) sound_reached_[packet->stream_index] = time_of(*packet);
  if (packet->pts != AV_NOPTS_VALUE && packet->pts < 0) {
    // Sound needs the packet before its first to decode, and without a cut keeps its encoder's priming.
    constexpr std::int64_t longest_priming = AV_TIME_BASE / 10;
    const bool priming = is_sound && !cut_at_start_ && time_of(*packet) > -longest_priming;
    const std::int64_t reach = is_sound ? av_sat_add64(packet->duration, packet->duration) : packet->duration;
    if (!priming && av_sat_add64(packet->pts, reach) <= 0) return;
    if (!is_sound) {
      packet->duration += packet->pts;
      packet->pts = packet->dts = 0;
    }
  }
  held_bytes_ += packet->size;
  held_.push_back(std::move(packet));
}

std::vector<PacketPtr> CutReader::release_until(std::int64_t time) {
  std::vector<PacketPtr> released;
  std::set<int> waiting;  // Tracks, each of which keeps its order.
  for (PacketPtr& slot : held_) {
    if (waiting.size() == carried_.size()) break;
    if (time_of(*slot) > time) waiting.insert(slot->stream_index);
    if (waiting.contains(slot->stream_index)) continue;
    PacketPtr packet = std::move(slot);
    held_bytes_ -= packet->size;
    const std::int64_t left = av_sat_sub64(end_, time_of(*packet));
    if (left <= 0) continue;
    if (end_ != never && !sound_reached_.contains(packet->stream_index)) {
      packet->duration =
          std::min(packet->duration, av_rescale_q(left, microseconds, stream_of(*packet).time_base));
    }
    released.push_back(std::move(packet));
  }
  std::erase(held_, nullptr);
  return released;
}

std::optional<CutReader::Item> CutReader::read() {
  while (!stop_.stop_requested()) {
    if (!pictures_ended_) {
      if (FramePtr picture = decoder_.receive(may_read_ahead())) {
        if (!place_picture(*picture)) continue;
        const std::int64_t time = av_rescale_q(picture->pts, demuxer_.video().time_base, microseconds);
        return Item{std::move(picture), release_until(time)};
      }
      pictures_ended_ = decoder_.ended();
    }
    const bool ended = pictures_ended_ && (input_ended_ || sound_has_ended());
    if (ended && held_.empty()) break;
    if (ended || holds_too_much()) {
      return Item{nullptr, release_until(never)};
    }
    read_packet();
  }
  return std::nullopt;
}

}  // namespace framefuse::io
