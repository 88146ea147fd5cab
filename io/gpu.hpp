#pragma once

// What codecs need of a GPU. The pipeline provides it, so that io/ builds without CUDA.

#include <cstdint>
#include <memory>
#include <span>
#include <string>
#include <vector>

#include "io/frame.hpp"

struct CUctx_st;
struct CUstream_st;

namespace framefuse::io {

/// A CUDA stream, for one thread at a time. Calls return when their work is done, and throw
/// Error.
class GpuLane {
 public:
  virtual ~GpuLane() = default;
  [[nodiscard]] virtual CUctx_st* context() const = 0;
  [[nodiscard]] virtual CUstream_st* stream() const = 0;

  /// Between images of one size, wherever they lie. Their formats may differ where both are on the GPU.
  virtual void copy(const Image& from, const Image& to) = 0;
};

/// Its slots lie on the GPU. Safe to call from any thread.
class Gpu : public FrameMemory {
 public:
  [[nodiscard]] Memory kind() const override { return Memory::device; }
  /// A lane that is no one else's until the result is destroyed.
  virtual std::shared_ptr<GpuLane> take_lane() = 0;
  /// The memory that one job's decoders may fill.
  [[nodiscard]] virtual std::size_t spare_bytes() const = 0;
  /// Why nvJPEG cannot be used; empty where it can.
  virtual std::string jpeg_obstacle() = 0;
  /// Whether it has engines that decode JPEG. The first call starts them, which takes tenths of a second.
  virtual bool has_jpeg_hardware() = 0;
  /// Decodes into planes on the GPU that have the file's size and subsampling. False where nvJPEG refuses it.
  virtual bool decode_jpeg(std::span<const std::uint8_t> file, const Image& to) = 0;
  /// Encodes planes on the GPU with the quantisation tables of the JPEG file `model`.
  virtual std::vector<std::uint8_t> encode_jpeg(const Image& from, std::span<const std::uint8_t> model,
                                                bool optimal_tables) = 0;
};

}  // namespace framefuse::io
