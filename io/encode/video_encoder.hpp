#pragma once

#include <functional>
#include <map>

#include "io/encode/encoder.hpp"
#include "io/encode/encoder_split.hpp"
#include "io/encode/output_picture.hpp"
#include "io/encode/palette.hpp"
#include "io/gpu.hpp"
#include "io/scaler.hpp"

namespace framefuse::io {

/// Adds the stream for what `encoder` makes of `track`, as the container wants it.
AVStream& add_video_stream(Muxer& muxer, const Track& track, const AVCodecContext& encoder,
                           const std::vector<SideData>& side_data);

/// Encodes pictures, straight from their slots where it can, into a stream of a muxer.
class VideoEncoder {
 public:
  /// Opens the encoder and adds its stream. Throws ConfigError where it refuses the settings.
  VideoEncoder(const AVCodec& codec, OutputPicture picture, std::vector<LibraryOption> options,
               const OutputSettings& settings, const Media& media, Muxer& muxer, const std::stop_token& stop);

  [[nodiscard]] const ImageType& type() const { return picture_.type; }
  /// Where its pictures are best written: on its GPU, or in `ring`.
  [[nodiscard]] FrameMemory& memory(FrameMemory& ring) const {
    return place_.empty() || grows() ? ring : *settings_.gpu;
  }
  [[nodiscard]] const EncoderSplit& split() const { return split_; }

  /// Has `listener` called before each packet is written.
  void before_each_packet(std::function<void()> listener) { before_packet_ = std::move(listener); }

  void write(const Frame& frame, const Baggage& baggage);
  /// Writes what the encoder still holds; in a `hurry` or after a stop, only what comes quickly. Returns
  /// whether every picture is written.
  bool drain(bool hurry);

  /// How many have gone into the encoder.
  [[nodiscard]] std::int64_t pictures() const { return pictures_; }
  [[nodiscard]] std::int64_t packets() const { return packets_; }
  [[nodiscard]] std::vector<std::string> left_out() const;
  [[nodiscard]] std::vector<std::string> describe() const;

 private:
  [[nodiscard]] EncoderPtr configure(const AVCodec& codec, int width, int height) const;
  /// For an encoder that has its options and is not yet open.
  void fit_clock_to_bitrate(AVCodecContext& encoder);
  EncoderPtr open(const AVCodec& codec, bool for_later_run);
  /// Null where the pictures are not JPEG, or nvJPEG cannot encode them.
  std::unique_ptr<Encoder> start_nvjpeg(const AVCodec& codec);
  std::unique_ptr<Encoder> start(const AVCodec& codec, const std::stop_token& stop);
  std::optional<std::int64_t> place_in_time(const Baggage& baggage);
  /// Moves `pts` on where the container's coarser clock would give it the time of the picture before.
  std::int64_t on_own_tick(std::int64_t pts);
  /// Whether the encoder takes only a size that is rounded up.
  [[nodiscard]] bool grows() const {
    return context_.width != type().width || context_.height != type().height;
  }
  /// Stretching keeps every part of the picture in its place, but changes samples and would mix fields.
  [[nodiscard]] bool pads() const {
    return grows() && (picture_.lossless || media_.scan != Scan::progressive);
  }
  FramePtr encodable(const Frame& frame);
  void label(AVFrame& frame, const Baggage& baggage) const;
  bool write_packets(const std::vector<PacketPtr>& packets);

  OutputPicture picture_;
  std::vector<LibraryOption> options_;
  OutputSettings settings_;
  const Media& media_;
  Muxer& muxer_;
  FramePtr records_;  ///< Holds the side data that every frame gets.
  std::string option_text_;
  std::string place_;  ///< For `explain`; empty where the encoder reads host memory.
  EncoderSplit split_;
  std::optional<AVRational> numbered_from_;  ///< The pictures' time base, where the encoder gets numbers.
  std::unique_ptr<Encoder> encoder_;
  const AVCodecContext& context_;
  AVStream* stream_ = nullptr;
  Scaler scaler_;
  std::optional<PaletteMapper> palette_;
  std::map<std::int64_t, std::int64_t> durations_;  ///< By time, of the pictures inside the encoder.
  std::optional<std::int64_t> last_pts_;
  std::optional<std::int64_t> last_tick_;  ///< In the time base of the stream.
  std::function<void()> before_packet_;
  std::int64_t pictures_ = 0;
  std::int64_t packets_ = 0;
  std::int64_t dropped_ = 0;
  bool moved_ = false;
};

}  // namespace framefuse::io
