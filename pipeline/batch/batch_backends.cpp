#include "pipeline/batch/batch_backends.hpp"

#include <spdlog/spdlog.h>

#include <algorithm>
#include <numeric>

#include "kernels/parallel_map.hpp"

namespace framefuse {
namespace {

std::string reason_for_cpu(const JobSettings& settings, bool few_pictures) {
  if (settings.filters.empty()) return "there is no filter to run on a GPU";
  return few_pictures && !favours_a_gpu(settings.filters)
             ? "a few pictures are done before CUDA would have started"
             : "";
}

/// A mistake in a kernel is then said once, and not for every file.
void compile_kernels(const std::vector<FilterSpec>& filters, Backend& backend) {
  const ImageType type{1920, 1080, find_pixel_format("yuv420p"), {}};
  for (const FilterSpec& filter : filters) {
    if (!filter.kernel) continue;
    Plan plan;
    try {
      plan = make_plan({&filter, 1}, {type, type});
    } catch (const ConfigError&) {
      continue;  // Its region may be meant for larger pictures.
    }
    static_cast<void>(backend.compile(plan));
  }
}

}  // namespace

std::vector<ChosenBackend> start_backends(const JobSettings& settings, bool few_pictures) {
  const PipelineSettings& pipeline = settings.pipeline;
  const std::string reason = reason_for_cpu(settings, few_pictures);
  std::vector<int> devices = pipeline.devices;
  if (pipeline.backend == BackendChoice::cpu ||
      (pipeline.backend == BackendChoice::automatic && !reason.empty())) {
    devices = {0};
  } else if (devices.empty()) {
    devices.resize(std::max(count_gpus(), 1));
    std::iota(devices.begin(), devices.end(), 0);
  }
  // Of all that are visible, one that works is enough.
  const bool any_will_do = pipeline.devices.empty() && pipeline.backend == BackendChoice::cuda;
  const std::vector<ChosenBackend> tried = map_in_parallel(devices, [&](int device) {
    PipelineSettings one = pipeline;
    one.device = device;
    one.threads = 1;
    if (any_will_do) one.backend = BackendChoice::automatic;
    return choose_backend(one, any_will_do ? "" : reason);
  });

  std::vector<ChosenBackend> usable;
  std::ranges::copy_if(tried, std::back_inserter(usable),
                       [](const auto& one) { return one.gpu.has_value(); });
  for (std::size_t index = 0; index < tried.size() && !usable.empty(); ++index) {
    if (!tried[index].gpu) spdlog::warn("GPU {} is not used: {}", devices[index], tried[index].reason);
  }
  if (usable.empty()) usable = {any_will_do ? choose_backend(pipeline) : tried.front()};
  compile_kernels(settings.filters, *usable.front().backend);
  return usable;
}

}  // namespace framefuse
