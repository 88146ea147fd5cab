#pragma once

#include <vector>

#include "io/libav.hpp"

namespace framefuse::io {

/// Turns pictures, given in display order, into packets in decoding order. Called from one thread at a time.
/// No call waits beyond a short grace after the job's stop.
class Encoder {
 public:
  Encoder() = default;
  Encoder(const Encoder&) = delete;
  Encoder& operator=(const Encoder&) = delete;
  virtual ~Encoder() = default;

  /// Describes the stream. Only for what was settled when it opened.
  [[nodiscard]] virtual const AVCodecContext& context() const = 0;

  /// Returns the packets that are ready.
  virtual std::vector<PacketPtr> encode(FramePtr picture) = 0;
  /// After the last picture: some of the packets that it still holds; none at the end.
  virtual std::vector<PacketPtr> drain() = 0;

  /// Starts the grace, as a stop does.
  virtual void hurry() = 0;
  /// Whether pictures may have been lost to a stop or a hurry.
  [[nodiscard]] virtual bool gave_up() const = 0;
};

/// A description that outlives `encoder`.
CodecPtr description_of(const AVCodecContext& encoder);

}  // namespace framefuse::io
