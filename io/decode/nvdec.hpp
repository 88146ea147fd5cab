#pragma once

#include "io/cuda_device.hpp"

namespace framefuse::io {

/// Why NVDEC is not tried on a stream; empty where it is. It is used only where the standard fixes every
/// pixel, so that the pictures are the software decoder's.
std::string nvdec_obstacle(const AVStream& stream);

/// Runs one libavcodec decoder on NVDEC.
class Nvdec {
 public:
  /// Before `decoder` opens. Throws Error.
  Nvdec(AVCodecContext& decoder, std::shared_ptr<Gpu> gpu);

  /// For `get_format`. Where the card refuses the stream, libavcodec asks again and gets a software format.
  AVPixelFormat choose_format(AVCodecContext& decoder, const AVPixelFormat* offered);
  /// Why the latest choice was software; empty where it was not.
  [[nodiscard]] const std::string& refusal() const { return refusal_; }

  /// Copies a surface into a slot on the GPU, in the software decoder's format. No surface is then held
  /// outside the decoder, so its pool cannot run dry.
  FramePtr take(const AVFrame& surface);

 private:
  std::shared_ptr<Gpu> gpu_;
  std::shared_ptr<GpuLane> lane_;
  std::string refusal_;
};

}  // namespace framefuse::io
