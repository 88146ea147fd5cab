#pragma once

// Whether several encoders may share a stream, and how many should.

#include "io/encode/run_cutter.hpp"
#include "io/settings.hpp"

namespace framefuse::io {

struct EncoderSplit {
  int encoders = 1;
  // 0 leaves the threads to the encoder. The first run may have more, since a short video has no other.
  int threads = 0;
  int later_threads = 0;
  KeyframeRule keyframes{};
  bool starts_coarse = false;     ///< Its first keyframe gets a coarser quantiser than the later ones.
  std::size_t waiting_bytes = 0;  ///< The most that pictures may take while they wait for their encoder.
  /// Why runs from separate encoders would not make the stream that was asked for; empty where they do.
  std::string obstacle{};

  /// Has the first picture of a later run coded as finely as a keyframe inside a stream.
  void resume_with(AVFrame& picture) const;
  /// A line for `explain`.
  [[nodiscard]] std::string describe() const;
};

/// For an encoder that has its options and is not yet open.
EncoderSplit choose_split(const AVCodecContext& encoder, const OutputSettings& settings);

/// Sets the threads of an encoder that is not yet open, unless its options have.
void limit_threads(AVCodecContext& encoder, int threads);

}  // namespace framefuse::io
