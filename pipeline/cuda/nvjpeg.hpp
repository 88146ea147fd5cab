#pragma once

// nvJPEG, on the current device. Images are 8-bit planes there. Everything throws Error.

#include <cstdint>
#include <memory>
#include <span>
#include <vector>

#include "framefuse/image.hpp"

struct CUstream_st;

namespace framefuse {

/// Safe to share between threads, and faster so: the pictures that wait at one time are decoded together.
class JpegDecoder {
 public:
  virtual ~JpegDecoder() = default;
  /// Without it, the slowest step runs on one core of the host.
  [[nodiscard]] virtual bool has_hardware() const = 0;
  /// Returns when it is done. False where nvJPEG refuses the file, or its planes are not those of `to`.
  virtual bool decode(std::span<const std::uint8_t> file, const Image& to) = 0;
};

/// Works on one stream, which must be waited for after each call.
class JpegEncoder {
 public:
  virtual ~JpegEncoder() = default;
  /// With the quantisation tables of the JPEG file `model`.
  virtual void start(const Image& from, std::span<const std::uint8_t> model, bool optimal_tables) = 0;
  virtual std::vector<std::uint8_t> result() = 0;
};

/// Throws where nvJPEG is not installed, or this build lacks it.
void load_nvjpeg();
/// Takes tenths of a second.
std::unique_ptr<JpegDecoder> make_jpeg_decoder();
std::unique_ptr<JpegEncoder> make_jpeg_encoder(CUstream_st* stream);

}  // namespace framefuse
