#pragma once

#include <memory>
#include <optional>

#include "framefuse/config.hpp"
#include "framefuse/image.hpp"

struct CUstream_st;  // cudaStream_t is a pointer to this.

namespace framefuse {

/// The type of `input` with the size that the filters of `config` give it. Throws ConfigError.
ImageType output_type(const Config& config, const ImageType& input);

/// Filters memory that the caller owns, with no copy. Device memory runs on its GPU, host memory on the CPU.
/// A chain remembers earlier frames, so use it from one thread and on one stream at a time.
class Chain {
 public:
  /// Compiles the filters of `config` for images like these: their types, memory and interlacing, and
  /// whether they are one image. Their pixels are not touched. Throws ConfigError or Error.
  Chain(const Config& config, const Image& input, const Image& output);
  Chain(Chain&&) noexcept;
  Chain& operator=(Chain&&) noexcept;
  /// Waits for the GPU.
  ~Chain();

  /// On a GPU, queues the work on `stream` and returns: it neither waits nor allocates. On the CPU, returns
  /// when it is done. `time`, in seconds, is for kernels; without it, frames are 1/30 s apart.
  /// Throws Error, with nothing written, for images that are unlike the first ones or cannot be right.
  void apply(const Image& input, const Image& output, CUstream_st* stream = nullptr,
             std::optional<double> time = {});

 private:
  struct State;
  std::unique_ptr<State> state_;
};

}  // namespace framefuse
