#include "tests/bench/workloads.hpp"

namespace framefuse::bench {
namespace {

void on_cpu(benchmark::State& state, const Workload& work) {
  Ring ring;
  std::vector<std::pair<io::Frame, io::Frame>> frames;
  while (ring.peak_bytes() < 128U << 20) {  // More than the caches hold.
    frames.emplace_back(ring.make_frame(type_for(state, work.input)),
                        ring.make_frame(work.output_for(type_for(state, work.input))));
    fill_with_noise(*frames.back().first.image);
  }
  Chain chain(work.config(), *frames[0].first.image, *frames[0].second.image);
  for (const auto& [input, output] : frames) chain.apply(*input.image, *output.image);
  for (std::size_t next = 0; state.KeepRunning(); next = (next + 1) % frames.size()) {
    chain.apply(*frames[next].first.image, *frames[next].second.image);
  }
}

[[maybe_unused]] const bool registered = [] {
  for (const Workload& work : workloads()) {
    benchmark::RegisterBenchmark(("cpu/" + work.name).c_str(), on_cpu, work)
        ->Arg(1080)
        ->UseRealTime()
        ->Unit(benchmark::kMillisecond);
  }
  return true;
}();

}  // namespace
}  // namespace framefuse::bench
