#pragma once

#include <deque>
#include <limits>
#include <set>

#include "io/decode/demuxer.hpp"
#include "io/decode/stream_decoder.hpp"
#include "io/decode/timeline.hpp"
#include "io/media.hpp"

namespace framefuse::io {

/// Reads the part of an input that `start`, `duration` and `frames` choose, with times that count from the
/// start of that part.
class CutReader {
 public:
  struct Item {
    FramePtr picture;  ///< Null where there are only packets. Has a rising `pts` and a duration.
    std::vector<PacketPtr> packets;
  };

  /// Passes on the packets of the streams in `carried`.
  CutReader(const InputSettings& settings, Demuxer& demuxer, StreamDecoder& decoder, std::set<int> carried,
            std::stop_token stop);

  /// Nothing at the end and after a stop.
  std::optional<Item> read();

  /// Before `read`: leaves the video undecoded up to the split point at `time`, a time of a picture.
  void decode_from(std::int64_t time);

  /// In place of `read`: the next packet of the video or a carried track, with its times moved; null at the
  /// end.
  PacketPtr next_packet();
  [[nodiscard]] const AVStream& video() const { return demuxer_.video(); }
  [[nodiscard]] const PictureClock& clock() const { return clock_; }
  /// Whether the pictures' times are counted, since the container has none.
  [[nodiscard]] bool counts_pictures() const;
  /// Whether a picture's time is beyond the duration that is read.
  [[nodiscard]] bool is_past_end(std::int64_t time) const;

  [[nodiscard]] AVRational frame_rate() const { return frame_rate_; }
  /// Where the rate varies, `frame_rate` may be many times this.
  [[nodiscard]] AVRational mean_rate() const;
  /// The length of the part in seconds, as far as the container tells it in advance.
  [[nodiscard]] std::optional<double> expected_seconds() const { return expected_seconds_; }
  [[nodiscard]] std::vector<Chapter> chapters() const;
  /// Those that MPEG-TS, MPEG-PS or FLV added within the part, when the output's tracks were long settled.
  [[nodiscard]] std::vector<Track> late_tracks() const;

 private:
  static constexpr std::int64_t never = std::numeric_limits<std::int64_t>::max();

  [[nodiscard]] const AVStream& stream_of(const AVPacket& packet) const;
  [[nodiscard]] std::int64_t time_of(const AVPacket& packet) const;
  /// The earliest time that a picture can have at or after `time`, in microseconds from the origin.
  [[nodiscard]] std::int64_t first_tick_from(std::int64_t time) const;
  [[nodiscard]] bool sound_has_ended() const;
  [[nodiscard]] bool holds_too_much() const;
  [[nodiscard]] bool may_read_ahead() const;
  bool place_picture(AVFrame& picture);
  void read_packet();
  void queue_for_decoding(PacketPtr packet);
  void hold(PacketPtr packet);
  std::vector<PacketPtr> release_until(std::int64_t time);

  Demuxer& demuxer_;
  StreamDecoder& decoder_;
  std::set<int> carried_;
  int streams_at_start_;
  std::stop_token stop_;
  AVRational frame_rate_;
  JumpCloser jumps_;
  PictureClock clock_;
  std::optional<double> expected_seconds_;

  // In microseconds: `origin_` by the input's clock, the others from the origin.
  std::int64_t origin_ = 0;
  std::int64_t end_ = never;
  std::int64_t furthest_ = 0;
  std::map<int, std::int64_t> sound_reached_;
  std::map<int, std::int64_t> late_streams_;  ///< With the time at which each appeared.

  bool cut_at_start_ = false;
  /// Earlier pictures are dropped. In the video's time base.
  std::int64_t first_wanted_ = std::numeric_limits<std::int64_t>::min();
  bool awaits_split_point_ = false;
  /// Well before the start, video packets gather undecoded, and each keyframe makes older ones needless.
  bool skipping_ = false;
  std::deque<PacketPtr> undecoded_;
  std::size_t lead_in_bytes_ = 0;
  std::int64_t pictures_left_ = never;
  std::int64_t packets_ahead_ = 0;  ///< Given to the decoder, less the pictures that it has given back.
  bool pictures_ended_ = false;
  bool input_ended_ = false;
  /// Packets wait here for the picture that they play with, since it decides whether they are wanted.
  std::deque<PacketPtr> held_;
  std::size_t held_bytes_ = 0;
};

}  // namespace framefuse::io
