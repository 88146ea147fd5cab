#include "pipeline/chosen_backend.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "framefuse/error.hpp"
#include "pipeline/cuda/cuda_gpu.hpp"
#include "pipeline/trace.hpp"

namespace framefuse {

std::string ChosenBackend::description() const {
  return fmt::format("{} ({}): {}", name(), backend->description(), reason);
}

std::unique_ptr<Carrier> ChosenBackend::make_carrier([[maybe_unused]] int lanes) const {
#ifdef FRAMEFUSE_WITH_CUDA
  if (gpu) return make_cuda_carrier(backend, *gpu, lanes, {}, gear);
#endif
  return make_cpu_carrier();
}

void ChosenBackend::keep_gear() {
#ifdef FRAMEFUSE_WITH_CUDA
  if (gpu && !gear) gear = make_cuda_gear(*gpu);
#endif
}

void ChosenBackend::empty_gear() const {
#ifdef FRAMEFUSE_WITH_CUDA
  if (gear) empty_cuda_gear(*gear, gpu.value());
#endif
}

bool favours_a_gpu(std::span<const FilterSpec> filters) {
  return std::ranges::any_of(filters, [](const FilterSpec& filter) { return filter.kernel != nullptr; });
}

ChosenBackend choose_backend(const PipelineSettings& settings, const std::string& reason_for_cpu) {
  const TraceRange range("start the back end");
  const auto cpu = [&](std::string reason) {
    return ChosenBackend{make_cpu_backend(settings.threads), std::nullopt, std::move(reason)};
  };
  const bool automatic = settings.backend == BackendChoice::automatic;
  if (settings.backend == BackendChoice::cpu) return cpu("as configured");
  if (automatic && !reason_for_cpu.empty()) return cpu(reason_for_cpu);
  try {
    ChosenBackend chosen{make_cuda_backend(settings.device), settings.device,
                         automatic ? "a usable GPU was found" : "as configured"};
#ifdef FRAMEFUSE_WITH_CUDA
    chosen.codecs = make_cuda_gpu(chosen.backend, settings.device);
#endif
    return chosen;
  } catch (const Error& error) {
    if (automatic) return cpu(error.what());
    throw Error(fmt::format("the cuda back end cannot be used: {}", error.what()));
  }
}

}  // namespace framefuse
