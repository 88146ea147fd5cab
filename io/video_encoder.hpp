#pragma once

#include <functional>
#include <map>

#include "io/output_picture.hpp"
#include "io/palette.hpp"
#include "io/scaler.hpp"

namespace framefuse::io {

/// Encodes pictures, straight from their slots where it can, into a stream of a muxer.
class VideoEncoder {
 public:
  /// Opens the encoder and adds its stream. Throws ConfigError where it refuses the settings.
  VideoEncoder(const AVCodec& codec, OutputPicture picture, const std::vector<LibraryOption>& options,
               const Media& media, Muxer& muxer);

  [[nodiscard]] const ImageType& type() const { return picture_.type; }
  /// The same, rounded up to a size that the encoder takes.
  [[nodiscard]] ImageType padded_type() const;

  /// With `has_margin`, the frame's slot is laid out for `padded_type` and may be written.
  void write(const Frame& frame, const Baggage& baggage, bool has_margin);
  /// Writes what the encoder still holds, until `give_up` says so. Returns whether all is written.
  bool drain(const std::function<bool()>& give_up);

  [[nodiscard]] std::int64_t packets() const { return packets_; }
  [[nodiscard]] std::vector<std::string> left_out() const;
  [[nodiscard]] std::vector<std::string> describe() const;

 private:
  void configure(const AVCodec& codec, int width, int height);
  void open(const AVCodec& codec, const std::vector<LibraryOption>& options);
  void add_stream();
  std::optional<std::int64_t> place_in_time(const Baggage& baggage);
  FramePtr encodable(const Frame& frame, bool has_margin);
  void label(AVFrame& frame, const Baggage& baggage) const;
  bool write_packet();

  OutputPicture picture_;
  const Media& media_;
  Muxer& muxer_;
  FramePtr records_;  ///< Holds the side data that every frame gets.
  EncoderPtr context_;
  AVStream* stream_ = nullptr;
  std::string option_text_;
  std::string action_;
  Scaler scaler_;
  std::optional<PaletteMapper> palette_;
  PacketPtr packet_ = make_packet();
  std::map<std::int64_t, std::int64_t> durations_;  ///< By time, of the pictures inside the encoder.
  std::optional<std::int64_t> last_pts_;
  std::int64_t packets_ = 0;
  std::int64_t dropped_ = 0;
  bool moved_ = false;
  bool draining_ = false;
};

}  // namespace framefuse::io
