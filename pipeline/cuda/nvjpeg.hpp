#pragma once

// nvJPEG, on the current device. Images are 8-bit planes there. Everything throws Error.

#include <cstdint>
#include <memory>
#include <span>
#include <vector>

#include "framefuse/image.hpp"

namespace framefuse {

/// Calls return when their work is done. Safe to share between threads, and faster so: the pictures that wait
/// at one time are decoded together. The first use of each direction takes tenths of a second.
class Nvjpeg {
 public:
  virtual ~Nvjpeg() = default;
  /// Without it, the slowest step of decoding runs on one core of the host.
  virtual bool has_decoding_hardware() = 0;
  /// False where nvJPEG refuses the file, or its planes are not those of `to`.
  virtual bool decode(std::span<const std::uint8_t> file, const Image& to) = 0;
  /// With the quantisation tables of the JPEG file `model`.
  virtual std::vector<std::uint8_t> encode(const Image& from, std::span<const std::uint8_t> model,
                                           bool optimal_tables) = 0;
};

/// Throws where nvJPEG is not installed, or this build lacks it.
std::unique_ptr<Nvjpeg> load_nvjpeg();

}  // namespace framefuse
