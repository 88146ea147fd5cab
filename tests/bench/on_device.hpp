// Timing of work on frames that are on the GPU already.
#pragma once

#include <functional>

#include "kernels/backend.hpp"
#include "kernels/cuda/runtime.hpp"
#include "tests/bench/workloads.hpp"

namespace framefuse::bench {

/// Null, with the benchmark marked as skipped, where there is no GPU.
std::shared_ptr<Backend> gpu_for(benchmark::State& state);

using Work = std::function<void(const Image& from, const Image& to, cudaStream_t stream)>;

/// Reports the median time of `work` by CUDA events, over frames that together overflow the GPU's cache.
/// The counters are `bytes` read and written, `copy_us` for a device copy that moves as many, and `host_us`
/// for queueing the work.
void time_on_device(benchmark::State& state, const Workload& workload, const Work& work);

/// Registers NAME/HEIGHT.
void register_on_device(const std::string& name, int height,
                        const std::function<void(benchmark::State&)>& run);

/// The same for framefuse's own chain.
void register_chain(const std::string& name, int height, const Workload& workload);

}  // namespace framefuse::bench
