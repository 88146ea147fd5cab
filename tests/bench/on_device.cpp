#include "tests/bench/on_device.hpp"

#include <chrono>
#include <map>
#include <regex>

#include "kernels/compiled_chain.hpp"
#include "kernels/parallel_map.hpp"

namespace framefuse::bench {
namespace {

constexpr std::size_t pool_bytes = 1UL << 30;
constexpr std::size_t page = 4096;

/// Where all frames lie, so that a benchmark need not allocate any.
char* pool(Backend& gpu) {
  static const std::shared_ptr<char> memory = gpu.allocate(pool_bytes, nullptr);
  return memory.get();
}

std::size_t room_for(std::size_t bytes) { return (bytes + page - 1) / page * page; }

/// A frame of `type` at `start`, which then moves past it.
Image place(const ImageType& type, bool aligned, char*& start) {
  Image image{type};
  image.memory = Memory::device;
  std::size_t bytes = 0;
  for (int plane = 0; plane < type.format->plane_count(); ++plane) {
    const std::size_t row = type.format->row_bytes(plane, type.width);
    const std::size_t pitch = aligned ? (row + 63) / 64 * 64 : row | 1;
    image.planes[plane] = {start + bytes, static_cast<std::ptrdiff_t>(pitch)};
    bytes += pitch * type.format->rows(plane, type.height);
  }
  start += room_for(bytes);
  return image;
}

/// As many inputs and outputs as the pool holds.
std::vector<std::pair<Image, Image>> frames_for(Backend& gpu, const Workload& workload, int height) {
  const ImageType input = type_for(height, workload.input);
  const ImageType output = workload.output_for(input);
  std::vector<std::pair<Image, Image>> frames;
  char* next = pool(gpu);
  const auto add = [&] {
    const Image from = place(input, workload.aligned, next);
    frames.emplace_back(from, place(output, workload.aligned, next));
  };
  add();
  const std::size_t count = pool_bytes / (next - pool(gpu));
  if (count == 0) throw Error("the frames are too large to time");
  while (frames.size() < count) add();
  return frames;
}

void copy(void* to, const void* from, std::size_t bytes, cudaStream_t stream) {
  cuda::check(cudaMemcpyAsync(to, from, bytes, cudaMemcpyDefault, stream), "copy");
}

void fill_inputs(const std::vector<std::pair<Image, Image>>& frames, const Workload& workload,
                 cudaStream_t stream) {
  static std::map<std::string, std::vector<char>> pictures;
  const std::span<std::byte> first = span_of(frames[0].first);
  std::vector<char>& picture =
      pictures[fmt::format("{} {} {}", to_string(frames[0].first.type), workload.aligned, workload.flat)];
  if (picture.empty()) {
    picture.resize(first.size(), 100);
    if (!workload.flat) fill_with_noise(moved_to(picture.data(), frames[0].first, first.data()));
  }
  copy(first.data(), picture.data(), first.size(), stream);
  for (const auto& frame : std::span(frames).subspan(1))
    copy(frame.first.planes[0].data, first.data(), first.size(), stream);
}

struct Times {
  double device;
  double host;
};

/// The median seconds of one call, over several rounds of `queue(0)` to `queue(calls - 1)`.
Times time_calls(std::size_t calls, cudaStream_t stream, const std::function<void(std::size_t)>& queue) {
  constexpr int rounds = 7;
  const cuda::Event start = cuda::make_event();
  const cuda::Event end = cuda::make_event();
  std::array<double, rounds> device{};
  std::array<double, rounds> host{};
  queue(0);  // Loads what is loaded on first use.
  for (int round = 0; round < rounds; ++round) {
    cuda::check(cudaEventRecord(start.get(), stream), "record");
    const auto began = std::chrono::steady_clock::now();
    for (std::size_t call = 0; call < calls; ++call) queue(call);
    host[round] = std::chrono::duration<double>(std::chrono::steady_clock::now() - began).count();
    cuda::check(cudaEventRecord(end.get(), stream), "record");
    cuda::check(cudaEventSynchronize(end.get()), "wait");
    device[round] = cuda::seconds_between(start, end);
  }
  std::ranges::sort(device);
  std::ranges::sort(host);
  return {device[rounds / 2] / static_cast<double>(calls), host[rounds / 2] / static_cast<double>(calls)};
}

/// Of a device copy that reads and writes `bytes` in all: rounded up to whole pages, which CUDA copies
/// faster.
double copy_seconds(Backend& gpu, std::size_t bytes, cudaStream_t stream) {
  static std::map<std::size_t, double> known;
  if (known.contains(bytes)) return known.at(bytes);
  const std::size_t half = room_for(bytes / 2);
  return known[bytes] = time_calls(pool_bytes / (2 * half), stream, [&](std::size_t call) {
                          char* from = pool(gpu) + 2 * half * call;
                          copy(from + half, from, half, stream);
                        }).device;
}

std::size_t bytes_of(const ImageType& type) {
  std::size_t bytes = 0;
  for (int plane = 0; plane < type.format->plane_count(); ++plane)
    bytes += type.format->row_bytes(plane, type.width) * type.format->rows(plane, type.height);
  return bytes;
}

struct Row {
  std::string name;
  int height;
  Workload workload;

  [[nodiscard]] Chain chain(Backend& gpu) const {
    const auto [from, to] = frames_for(gpu, workload, height).front();
    return {workload.config(), from, to};
  }
};

std::vector<Row>& rows() {
  static std::vector<Row> all;
  return all;
}

/// Fills the cache of compiled code on all cores, for the rows that were asked for.
void compile_rows(Backend& gpu) {
  const std::regex wanted(benchmark::GetBenchmarkFilter(), std::regex::extended);
  std::erase_if(rows(), [&](const Row& row) {
    return !std::regex_search(fmt::format("{}/{}/", row.name, row.height), wanted);
  });
  map_in_parallel(std::exchange(rows(), {}), [&](const Row& row) { return row.chain(gpu); });
}

}  // namespace

std::shared_ptr<Backend> gpu_for(benchmark::State& state) {
  try {
    static const std::shared_ptr<Backend> gpu = make_cuda_backend(0);
    return gpu;
  } catch (const Error& error) {
    state.SkipWithError(error.what());
    return nullptr;
  }
}

void time_on_device(benchmark::State& state, const Workload& workload, const Work& work) {
  Backend& gpu = *gpu_for(state);
  const cuda::Stream stream = cuda::make_stream();
  const auto frames = frames_for(gpu, workload, static_cast<int>(state.range(0)));
  const std::size_t bytes = bytes_of(frames[0].first.type) + bytes_of(frames[0].second.type);
  state.counters["bytes"] = static_cast<double>(bytes);
  state.counters["copy_us"] = 1e6 * copy_seconds(gpu, bytes, stream.get());
  fill_inputs(frames, workload, stream.get());
  while (state.KeepRunning()) {
    const Times times = time_calls(frames.size(), stream.get(), [&](std::size_t call) {
      work(frames[call].first, frames[call].second, stream.get());
    });
    state.SetIterationTime(times.device);
    state.counters["host_us"] = 1e6 * times.host;
  }
}

void register_on_device(const std::string& name, int height,
                        const std::function<void(benchmark::State&)>& run) {
  const auto with_gpu = [run](benchmark::State& state) {
    if (gpu_for(state)) run(state);
  };
  benchmark::RegisterBenchmark(name.c_str(), with_gpu)
      ->Arg(height)
      ->UseManualTime()
      ->Iterations(1)
      ->Unit(benchmark::kMicrosecond);
}

void register_chain(const std::string& name, int height, const Workload& workload) {
  register_on_device(name, height, [row = rows().emplace_back(Row{name, height, workload})](auto& state) {
    Backend& gpu = *gpu_for(state);
    compile_rows(gpu);
    Chain chain = row.chain(gpu);
    time_on_device(state, row.workload, [&](const Image& from, const Image& to, cudaStream_t stream) {
      chain.apply(from, to, stream);
    });
  });
}

}  // namespace framefuse::bench
