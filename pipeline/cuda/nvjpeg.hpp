#pragma once

#include <cstdint>
#include <memory>
#include <span>
#include <vector>

#include "framefuse/image.hpp"

struct CUstream_st;

namespace framefuse {

/// nvJPEG's states for one stream. Each call only queues its work, with the device current; wait for the
/// stream before the next. Images are 8-bit planes on the GPU.
class JpegCodec {
 public:
  virtual ~JpegCodec() = default;
  /// False where nvJPEG refuses the file, or its planes are not those of `to`.
  virtual bool decode(std::span<const std::uint8_t> file, const Image& to) = 0;
  /// With the quantisation tables of the JPEG file `model`.
  virtual void start_encoding(const Image& from, std::span<const std::uint8_t> model,
                              bool optimal_tables) = 0;
  virtual std::vector<std::uint8_t> encoded() = 0;
};

/// Safe to share between threads. It must outlive its codecs.
class JpegLibrary {
 public:
  virtual ~JpegLibrary() = default;
  virtual std::unique_ptr<JpegCodec> make_codec(CUstream_st* stream) = 0;
};

/// For the current device. Throws Error where nvJPEG is not installed, or this build lacks it.
std::unique_ptr<JpegLibrary> load_nvjpeg();

}  // namespace framefuse
