#include <algorithm>
#include <thread>

#include "kernels/compiled_chain.hpp"
#include "pipeline/filter_stage.hpp"
#include "pipeline/load_job.hpp"
#include "tests/bench/on_device.hpp"

namespace framefuse::bench {
namespace {

constexpr int batch = 500;  ///< Frames in one iteration of a benchmark that crosses the link.

void count_frames(benchmark::State& state) {
  state.counters["fps"] = {static_cast<double>(state.iterations() * batch), benchmark::Counter::kIsRate};
}

/// The link's limit: frames going both ways at once between CUDA's own pinned memory and the GPU.
void link_limit(benchmark::State& state) {
  const auto gpu = gpu_for(state);
  if (!gpu) return;
  const std::size_t bytes = span_of(*Ring().make_frame(type_for(state, "yuv420p")).image).size();
  constexpr int slots = 6;
  void* address = nullptr;
  cuda::check(cudaMallocHost(&address, 2 * slots * bytes), "pin");
  const std::unique_ptr<char, cudaError_t (*)(void*)> host(static_cast<char*>(address), cudaFreeHost);
  const std::shared_ptr<char> device = gpu->allocate(2 * slots * bytes, nullptr);
  const std::array streams{cuda::make_stream(), cuda::make_stream()};
  for (auto _ : state) {
    for (int frame = 0; frame < batch; ++frame) {
      const std::size_t up = frame % slots * bytes;
      const std::size_t down = up + slots * bytes;
      cuda::check(cudaMemcpyAsync(device.get() + up, host.get() + up, bytes, cudaMemcpyHostToDevice,
                                  streams[0].get()),
                  "copy");
      cuda::check(cudaMemcpyAsync(host.get() + down, device.get() + down, bytes, cudaMemcpyDeviceToHost,
                                  streams[1].get()),
                  "copy");
    }
    cuda::check(cudaDeviceSynchronize(), "wait");
  }
  count_frames(state);
}

void through_the_ring(benchmark::State& state, const std::vector<std::string>& filters) {
  if (!gpu_for(state)) return;
  const ImageType type = type_for(state, "yuv420p");
  Stream stream({.filters = filters, .settings = {"pipeline.backend=cuda"}}, type, type);
  {
    std::vector<Frame> slots;
    for (int slot = 0; slot < 32; ++slot) fill_with_noise(slots.emplace_back(stream.acquire()).image());
  }
  const auto run_batch = [&] {
    const std::jthread pusher([&] {
      for (int frame = 0; frame < batch; ++frame) stream.push(stream.acquire());
    });
    for (int frame = 0; frame < batch; ++frame) stream.receive();
  };
  run_batch();
  for (auto _ : state) run_batch();
  count_frames(state);
}

/// From CUDA events: how much of the kernels' time an upload, and a download, of other frames also ran.
void overlap(benchmark::State& state) {
  const auto gpu = gpu_for(state);
  if (!gpu) return;
  const ImageType type = type_for(state, "yuv420p");
  std::vector<GpuTimeline> timelines;
  Ring ring;
  const auto observe = [&](const GpuTimeline& timeline) { timelines.push_back(timeline); };
  FilterStage stage(make_cuda_carrier(gpu, 0, FilterStage::lanes_for(4), observe), 4,
                    std::make_shared<CompiledChain>(gpu, load_job({.filters = {"blur sigma=2"}}).filters,
                                                    PlanRequest{type, type}));
  for (auto _ : state) {
    timelines.clear();
    const std::jthread pusher([&] {
      for (int frame = 0; frame < batch; ++frame) stage.push(ring.make_frame(type), ring.make_frame(type));
    });
    for (int frame = 0; frame < batch; ++frame) stage.receive();
  }
  const auto shared_time = [&](int stage_a, int stage_b) {
    double seconds = 0;
    for (const GpuTimeline& a : timelines) {
      for (const GpuTimeline& b : timelines) {
        seconds +=
            std::max(0.0, std::min(a[stage_a][1], b[stage_b][1]) - std::max(a[stage_a][0], b[stage_b][0]));
      }
    }
    return seconds;
  };
  state.counters["kernel_beside_upload"] = shared_time(1, 0) / shared_time(1, 1);
  state.counters["kernel_beside_download"] = shared_time(1, 2) / shared_time(1, 1);
  state.counters["upload_beside_download"] = shared_time(0, 2) / shared_time(0, 0);
}

[[maybe_unused]] const bool registered = [] {
  const auto over_the_link = [](benchmark::internal::Benchmark* benchmark) {
    benchmark->Arg(1080)->Arg(2160)->UseRealTime()->Iterations(4)->Unit(benchmark::kMillisecond);
  };
  for (const int height : heights()) {
    for (const Workload& work : workloads()) register_chain("device/" + work.name, height, work);
  }
  over_the_link(benchmark::RegisterBenchmark("link/limit", link_limit));
  over_the_link(
      benchmark::RegisterBenchmark("link/invert", through_the_ring, std::vector<std::string>{"invert"}));
  over_the_link(
      benchmark::RegisterBenchmark("link/equalize_blur_grayscale", through_the_ring,
                                   std::vector<std::string>{"equalize", "blur sigma=2", "grayscale"}));
  over_the_link(benchmark::RegisterBenchmark("link/overlap", overlap));
  return true;
}();

}  // namespace
}  // namespace framefuse::bench
