#pragma once

#include "io/gpu.hpp"
#include "io/libav.hpp"

namespace framefuse::io {

/// Decodes JPEG pictures with nvJPEG into slots on the GPU.
class GpuJpegDecoder {
 public:
  GpuJpegDecoder(const AVStream& stream, std::shared_ptr<Gpu> gpu);

  /// With the properties that libavcodec would give it. Null for a picture that is left to libavcodec: one
  /// that is progressive, cut short, interlaced or of a rare layout.
  FramePtr decode(const AVPacket& packet);

 private:
  FramePtr describe(const AVPacket& packet, std::size_t size_at, std::size_t header_bytes);

  std::shared_ptr<Gpu> gpu_;
  int stream_height_;
  CodecPtr header_reader_;
};

}  // namespace framefuse::io
