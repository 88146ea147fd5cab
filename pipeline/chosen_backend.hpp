#pragma once

#include "config/job_settings.hpp"
#include "pipeline/carrier.hpp"

namespace framefuse {

struct ChosenBackend {
  std::shared_ptr<Backend> backend;
  std::optional<int> gpu;  ///< The CUDA device; absent for the CPU.
  std::string reason;
  std::shared_ptr<io::Gpu> codecs{};  ///< The same GPU, for decoders and encoders; may be null.
  std::shared_ptr<CudaGear> gear{};   ///< See `keep_gear`.

  [[nodiscard]] const char* name() const { return gpu ? "cuda" : "cpu"; }
  /// Such as "cpu (AVX2, 8 threads): no NVIDIA driver is installed".
  [[nodiscard]] std::string description() const;
  [[nodiscard]] std::unique_ptr<Carrier> make_carrier(int lanes) const;
  /// From now on its carriers, of which there is one at a time, share what takes long to make.
  void keep_gear();
  /// Frees the GPU memory in it, for its copies too. Not while a carrier exists.
  void empty_gear() const;
};

/// Whether auto takes a GPU however small the job: on the CPU, a user's kernel needs a compiler that a
/// machine with a GPU may lack.
bool favours_a_gpu(std::span<const FilterSpec> filters);

/// Starts the back end that `settings` ask for, which for CUDA takes a while. With auto, a `reason_for_cpu`
/// that is not empty decides. Throws Error where CUDA is demanded and cannot be used.
ChosenBackend choose_backend(const PipelineSettings& settings, const std::string& reason_for_cpu = {});

}  // namespace framefuse
