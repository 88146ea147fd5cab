#pragma once

#include <functional>
#include <map>
#include <optional>

#include "io/encode/destination.hpp"
#include "io/media.hpp"

namespace framefuse::io {

/// Interleaves packets into a container.
class Muxer {
 public:
  /// Takes the title and the other tags of `media`.
  Muxer(const AVOutputFormat& format, Destination& destination, const Media& media, std::stop_token stop);

  [[nodiscard]] AVFormatContext& context() const { return *context_; }
  [[nodiscard]] const AVOutputFormat& format() const { return *context_->oformat; }
  /// Whether this is one of a comma-separated list of muxers.
  [[nodiscard]] bool is(const char* names) const { return is_one_of(format().name, names); }
  [[nodiscard]] bool is_quicktime_family() const { return is("mp4,mov,ipod,3gp,3g2,f4v,psp,ismv"); }
  [[nodiscard]] bool can_seek() const { return destination_.kind() == Destination::Kind::file; }
  /// Whether what the first packets tell can still go into the header. Once the options are set.
  [[nodiscard]] bool can_amend_header() const;
  /// Whether this is MPEG-TS with Blu-ray's kinds of stream. Once the options are set.
  [[nodiscard]] bool is_blu_ray() const;
  /// Whether the container can describe the AAC whose AudioSpecificConfig is `header`.
  [[nodiscard]] bool takes_aac(std::span<const std::uint8_t> header) const;
  /// The rate at which the container holds sound that has `rate`.
  [[nodiscard]] int sample_rate_for(int rate) const { return is("mxf,mxf_d10") ? 48000 : rate; }
  /// Sets what the container asks of an encoder that has yet to open.
  void prepare(AVCodecContext& encoder) const;

  /// A stream with the tags, disposition and time base of `track`. Before `open`, like the next two.
  AVStream& add_stream(const Track& track);
  /// The same, for what `encoder` makes of the track.
  AVStream& add_stream(const Track& track, const AVCodecContext& encoder);
  void add_chapter(const Chapter& chapter);

  void open();
  /// In place of `open`, for a part: settles the streams' clocks and writes nothing. The packets go to
  /// `take`. Returns the destination's bytes.
  AVIOContext& divert(std::function<void(const AVPacket&)> take);
  /// Takes the packet's contents. Its times are in `time_base`.
  void write(AVPacket& packet, const AVStream& stream, AVRational time_base);
  /// Hands what is muxed to the system, and tells whether that has gone on since the first picture came.
  /// Containers keep a whole fragment or cluster to themselves.
  [[nodiscard]] bool flush_pictures();
  void close();

 private:
  static void free_context(AVFormatContext** context) { avformat_free_context(*context); }
  void update_url();

  Destination& destination_;
  std::stop_token stop_;
  std::string action_;
  LibavPtr<AVFormatContext, free_context> context_;
  std::function<void(const AVPacket&)> take_;
  std::map<int, std::int64_t> last_dts_;
  std::int64_t last_duration_ = 0;
  std::optional<std::int64_t> bytes_before_pictures_;
};

}  // namespace framefuse::io
