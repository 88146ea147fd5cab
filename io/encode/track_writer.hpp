#pragma once

#include <memory>

#include "io/encode/muxer.hpp"

namespace framefuse::io {

/// Carries the packets of one input track into a stream that it has added to a muxer.
class TrackWriter {
 public:
  virtual ~TrackWriter() = default;
  virtual void write(AVPacket& packet) = 0;
  /// Writes what is still held.
  virtual void finish() {}
  /// Packets that were skipped because they do not decode.
  [[nodiscard]] virtual std::int64_t skipped() const { return 0; }
};

/// These decode a track and encode it again. They throw Error, having added no stream, where they cannot.
/// With `trim`, sound before time 0 is cut off.
std::unique_ptr<TrackWriter> convert_audio(const Track& track, const AVCodec& encoder, Muxer& muxer,
                                           bool trim);
std::unique_ptr<TrackWriter> convert_subtitles(const Track& track, const AVCodec& encoder, Muxer& muxer);

}  // namespace framefuse::io
