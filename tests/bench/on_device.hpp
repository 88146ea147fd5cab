#pragma once

#include "kernels/compiled_chain.hpp"
#include "kernels/cuda/runtime.hpp"
#include "tests/bench/workloads.hpp"

namespace framefuse::bench {

/// Null, with the benchmark marked as skipped, where there is no GPU.
inline std::shared_ptr<Backend> gpu_for(benchmark::State& state) {
  try {
    return make_cuda_backend(0);
  } catch (const Error& error) {
    state.SkipWithError(error.what());
    return nullptr;
  }
}

struct DeviceImage {
  std::shared_ptr<char> memory;
  Image image;

  DeviceImage(Backend& gpu, const Image& host)
      : memory(gpu.allocate(span_of(host).size(), span_of(host).data())),
        image(moved_to(memory.get(), host, span_of(host).data())) {
    image.memory = Memory::device;
  }
};

/// Times `work` by CUDA events, on frames already on the GPU that together overflow its cache.
template <class MakeWork>
void on_device(benchmark::State& state, const Workload& workload, const MakeWork& make_work) {
  const auto gpu = gpu_for(state);
  if (!gpu) return;
  Ring ring;
  const io::Frame input = ring.make_frame(type_for(state, workload.input));
  const io::Frame output = ring.make_frame(workload.output_for(input.image->type));
  fill_with_noise(*input.image);
  std::vector<std::pair<DeviceImage, DeviceImage>> frames;
  while (frames.size() * ring.peak_bytes() < 1U << 30)
    frames.emplace_back(DeviceImage(*gpu, *input.image), DeviceImage(*gpu, *output.image));
  auto work = make_work(frames[0].first.image, frames[0].second.image);
  const cuda::Stream stream = cuda::make_stream();
  const cuda::Event start = cuda::make_event();
  const cuda::Event end = cuda::make_event();
  work(frames[0].first.image, frames[0].second.image, stream.get());  // Loads what is loaded on first use.
  while (state.KeepRunning()) {
    cuda::check(cudaEventRecord(start.get(), stream.get()), "record");
    for (const auto& [from, to] : frames) work(from.image, to.image, stream.get());
    cuda::check(cudaEventRecord(end.get(), stream.get()), "record");
    cuda::check(cudaEventSynchronize(end.get()), "wait");
    state.SetIterationTime(cuda::seconds_between(start, end) / static_cast<double>(frames.size()));
  }
}

inline void filter_on_device(benchmark::State& state, const Workload& workload) {
  on_device(state, workload, [&](const Image& input, const Image& output) {
    return [chain = Chain(workload.config(), input, output)](const Image& from, const Image& to,
                                                             cudaStream_t stream) mutable {
      chain.apply(from, to, stream);
    };
  });
}

inline void time_on_the_device(benchmark::internal::Benchmark* benchmark) {
  benchmark->Arg(2160)->UseManualTime()->Iterations(10)->Unit(benchmark::kMicrosecond);
}

}  // namespace framefuse::bench
