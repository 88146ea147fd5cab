#include <fmt/format.h>

#include <algorithm>
#include <future>
#include <map>
#include <mutex>

#include "framefuse/error.hpp"
#include "kernels/backend.hpp"
#include "kernels/cuda/bands.hpp"
#include "kernels/cuda/early_chroma.hpp"
#include "kernels/cuda/module.hpp"
#include "kernels/cuda/nvrtc.hpp"
#include "kernels/cuda/pass_shape.hpp"
#include "kernels/cuda/runtime.hpp"
#include "kernels/parallel_map.hpp"

namespace framefuse {
namespace {

constexpr int oldest_architecture = 75;  // Turing.

constexpr int prefetched_patches = 256;  // For each multiprocessor.

struct Gpu {
  int device = 0;
  std::string name;
  int architecture = 0;
  int multiprocessors = 0;
  std::size_t memory = 0;
};

int gpu_count_or_error() {
  int count = 0;
  const cudaError_t result = cudaGetDeviceCount(&count);
  if (result == cudaErrorInsufficientDriver) {
    int driver = 0;
    cuda::check(cudaDriverGetVersion(&driver), "ask the driver's version");
    if (driver == 0) throw Error("no NVIDIA driver is installed");
    throw Error(fmt::format("the NVIDIA driver is for CUDA {}.{}, and this build needs {}", driver / 1000,
                            driver % 1000 / 10, CUDART_VERSION / 1000));
  }
  cuda::check(result, "start CUDA");
  return count;
}

Gpu find_gpu(int device) {
  const int count = gpu_count_or_error();
  if (device >= count)
    throw Error(fmt::format("there is no GPU {}: they are numbered 0 to {}", device, count - 1));
  cudaDeviceProp properties{};
  cuda::check(cudaGetDeviceProperties(&properties, device), "ask the GPU's properties");
  return {device, properties.name, 10 * properties.major + properties.minor, properties.multiProcessorCount,
          properties.totalGlobalMem};
}

bool rows_are_aligned(const Accesses& accesses, const std::array<View, 4>& views) {
  std::uintptr_t bits = 0;
  for (int channel = 0; channel < 4; ++channel) {
    if (!accesses[channel].used()) continue;
    const Layout& layout = accesses[channel].layout;
    bits |= reinterpret_cast<std::uintptr_t>(views[channel].data - layout.offset +
                                             (layout.mirrored ? layout.step : 0));
    bits |= static_cast<std::uintptr_t>(views[channel].row_stride);
  }
  return bits % 16 == 0;
}

/// One pass with its module and its arguments, of which only the addresses change from frame to frame.
class Launch {
 public:
  Launch(const Pass& pass, PassSource source, std::shared_ptr<cuda::Module> loaded, const Gpu& gpu,
         Backend& backend)
      : pass_(pass), source_(std::move(source)), module_(std::move(loaded)) {
    grid_.threads = block_threads(pass);
    std::ranges::copy(source_.values, arguments_.values);
    for (std::size_t index = 0; index < pass.sweeps.size(); ++index) {
      SweepArguments& sweep = arguments_.sweeps[index];
      describe(pass.sweeps[index], sweep, gpu, backend);
      grid_.columns = std::max(grid_.columns, sweep.block_columns);
      grid_.rows += sweep.block_rows;
    }
  }

  void run(const Bindings& bindings, CUstream stream) {
    arguments_.frame = bindings.frame;
    for (std::size_t index = 0; index < pass_.sweeps.size(); ++index) {
      const Sweep& sweep = pass_.sweeps[index];
      SweepArguments& arguments = arguments_.sweeps[index];
      const auto loads = bindings.views(sweep.loads);
      const auto stores = bindings.views(sweep.stores);
      std::ranges::copy(loads, arguments.loads);
      std::ranges::copy(stores, arguments.stores);
      arguments.loads_aligned = rows_are_aligned(sweep.loads, loads);
      arguments.stores_aligned = rows_are_aligned(sweep.stores, stores);
      if (const auto* histogram = std::get_if<Histogram>(&sweep.core))
        arguments.table = bindings.storage<float>(histogram->table);
    }
    std::ranges::transform(source_.tables, arguments_.tables,
                           [&](int table) { return bindings.storage<float>(table); });
    std::ranges::transform(source_.sources, arguments_.sources,
                           [&](const SourceRef* source) { return bindings.samples(*source); });
    Picture* pictures = arguments_.pictures;
    for (const KernelCall* call : source_.calls) {
      bindings.bind(*call, pictures);
      pictures += call->pictures.size();
    }
    void* parameters[] = {&arguments_.frame,   arguments_.sweeps,  arguments_.tables,
                          arguments_.pictures, arguments_.sources, arguments_.values};
    module_->launch(grid_, parameters, stream);
  }

 private:
  template <class T>
  T* upload(const std::vector<T>& values, Backend& backend) {
    return reinterpret_cast<T*>(
        tables_.emplace_back(backend.allocate(values.size() * sizeof(T), values.data())).get());
  }

  Bands upload(BandTables tables, Backend& backend) {
    tables.bands.groups = upload(tables.groups, backend);
    tables.bands.weights = upload(tables.weights, backend);
    return tables.bands;
  }

  void describe(const Sweep& sweep, SweepArguments& arguments, const Gpu& gpu, Backend& backend) {
    const PatchShape shape = patch_shape(sweep);
    const auto cover_with = [&](Size block, int shared_bytes) {
      arguments.block_columns = divide_up(sweep.size.width, block.width);
      arguments.block_rows = divide_up(sweep.size.height, block.height);
      grid_.shared_bytes = std::max(grid_.shared_bytes, shared_bytes);
    };
    arguments.lattice = sweep.lattice;
    arguments.width = sweep.size.width;
    arguments.height = sweep.size.height;
    const bool tiled = std::holds_alternative<Convolution>(sweep.core);
    const int thread_pixels = tiled ? tile_width * tile_height / tile_threads : shape.columns * shape.rows;
    arguments.rows_ahead =
        divide_up(gpu.multiprocessors * prefetched_patches * thread_pixels, sweep.size.width);
    if (const auto* convolution = std::get_if<Convolution>(&sweep.core)) {
      arguments.radius_x = static_cast<int>(convolution->horizontal.size()) - 1;
      arguments.radius_y = static_cast<int>(convolution->vertical.size()) - 1;
      std::ranges::copy(convolution->horizontal, arguments.weights_x);
      std::ranges::copy(convolution->vertical, arguments.weights_y);
      cover_with({tile_width, tile_height},
                 4 * tile_pitch * divide_up(tile_height + 2 * arguments.radius_y, shape.rows) * shape.rows);
    } else if (std::holds_alternative<Resampling>(sweep.core)) {
      BandTables across = make_bands(sweep, false, 1);
      arguments.groups_per_warp = groups_per_warp(across, shape.columns);
      arguments.across = upload(std::move(across), backend);
      arguments.down = upload(make_bands(sweep, true, shape.rows), backend);
      const int warps = grid_.threads / 32;
      cover_with({band_outputs * arguments.groups_per_warp, band_outputs * warps},
                 4 * band_outputs * warps * size_of(sweep.core_channels) * line_pitch(shape.columns));
    } else if (const auto* histogram = std::get_if<Histogram>(&sweep.core)) {
      arguments.tiles_across = histogram->tiles.width;
      grid_.tiles = histogram->tiles.width * histogram->tiles.height;
      arguments.block_rows = divide_up(histogram->bins, max_shared_bins);
      const int totals = grid_.tiles * copies_of_totals(histogram->bins) * pitch_of_totals(histogram->bins);
      arguments.totals = upload(std::vector<unsigned>(totals), backend);
      // Each block adds all its bins to the total, so there are only as many as run at once. Fewer would
      // crowd onto the multiprocessors that the pass before leaves first.
      const int patches =
          divide_up(sweep.size.width, shape.columns) * divide_up(sweep.size.height, shape.rows);
      const int wanted = gpu.multiprocessors * module_->resident_blocks(grid_.threads) /
                         (grid_.tiles * arguments.block_rows);
      arguments.block_columns = std::clamp(wanted, 1, divide_up(patches, 2 * counting_group));
    } else {
      cover_with({shape.columns * shape.threads_across, shape.rows * grid_.threads / shape.threads_across},
                 0);
    }
  }

  /// The most that a kernel's parameters hold.
  struct Arguments {
    FrameInfo frame;
    SweepArguments sweeps[2];
    const float* tables[max_pass_tables] = {};
    Picture pictures[max_pass_pictures];
    Source::Samples sources[max_pass_sources];
    float values[max_pass_values] = {};
  };
  static_assert(sizeof(Arguments) <= 4096, "CUDA's limit on a kernel's parameters");

  const Pass& pass_;
  PassSource source_;
  std::shared_ptr<cuda::Module> module_;
  Arguments arguments_;
  std::vector<std::shared_ptr<char>> tables_;
  cuda::Grid grid_;
};

/// The modules in use, so that a reload that changes only values loads none.
class Modules {
 public:
  std::shared_ptr<cuda::Module> load(const std::string& code) {
    const std::lock_guard lock(mutex_);
    std::erase_if(loaded_, [](const auto& entry) { return entry.second.expired(); });
    std::shared_ptr<cuda::Module> found = loaded_[code].lock();
    if (!found) loaded_[code] = found = std::make_shared<cuda::Module>(code);
    return found;
  }

 private:
  std::mutex mutex_;
  std::map<std::string, std::weak_ptr<cuda::Module>> loaded_;
};

class CudaProgram : public Program {
 public:
  CudaProgram(const Plan& plan, const Gpu& gpu, Modules& modules, Backend& backend)
      : device_(gpu.device), passes_(with_early_chroma(plan)) {
    std::vector<PassSource> sources;
    std::ranges::transform(passes_, std::back_inserter(sources), write_pass);
    const auto codes = map_in_parallel(
        sources, [&](const PassSource& source) { return compile_pass(source, gpu.architecture); });
    const cuda::DeviceScope scope(device_);
    for (std::size_t index = 0; index < sources.size(); ++index) {
      launches_.push_back(std::make_unique<Launch>(passes_[index], std::move(sources[index]),
                                                   modules.load(codes[index]), gpu, backend));
    }
  }

  ~CudaProgram() override {
    cuda::clean_up_on(device_, [this] {
      if (has_run_) cuda::log_failure(cudaDeviceSynchronize(), "wait for the GPU");
      launches_.clear();
    });
  }

  void run(const Bindings& bindings, CUstream_st* stream) override {
    const cuda::DeviceScope scope(device_);
    has_run_ = true;
    for (const auto& launch : launches_) launch->run(bindings, stream);
  }

 private:
  int device_;
  std::vector<Pass> passes_;
  bool has_run_ = false;
  std::vector<std::unique_ptr<Launch>> launches_;
};

class CudaBackend : public Backend {
 public:
  explicit CudaBackend(int device) : gpu_(find_gpu(device)) {
    if (gpu_.architecture < oldest_architecture) throw Error(gpu_.name + " is older than Turing");
    auto nvrtc = std::async(std::launch::async, load_nvrtc);
    const cuda::DeviceScope scope(device);
    stream_ = cuda::make_stream();  // Also creates the context.
    nvrtc.get();
  }

  [[nodiscard]] std::string description() const override { return gpu_.name; }
  [[nodiscard]] bool resamples_both_axes() const override { return true; }

  std::shared_ptr<char> allocate(std::size_t bytes, const void* contents) override {
    const cuda::DeviceScope scope(gpu_.device);
    void* address = nullptr;
    bytes = std::max<std::size_t>(bytes, 1);
    cuda::check(cudaMalloc(&address, bytes), fmt::format("get {} MiB of GPU memory", (bytes >> 20) + 1));
    std::shared_ptr<char> memory(static_cast<char*>(address),
                                 [](char* start) { cuda::log_failure(cudaFree(start), "free GPU memory"); });
    cuda::check(contents != nullptr
                    ? cudaMemcpyAsync(address, contents, bytes, cudaMemcpyHostToDevice, stream_.get())
                    : cudaMemsetAsync(address, 0, bytes, stream_.get()),
                "fill GPU memory");
    cuda::check(cudaStreamSynchronize(stream_.get()), "fill GPU memory");
    return memory;
  }

  void upload(char* to, std::span<const std::byte> from, CUstream_st* stream) override {
    const cuda::DeviceScope scope(gpu_.device);
    // From pageable memory, the call returns once the bytes are staged.
    cuda::check(cudaMemcpyAsync(to, from.data(), from.size(), cudaMemcpyHostToDevice, stream),
                "upload a picture");
  }

  std::unique_ptr<Program> compile(const Plan& plan) override {
    return std::make_unique<CudaProgram>(plan, gpu_, modules_, *this);
  }

  void compile_ahead(const Plan& plan) override {
    for (const Pass& pass : with_early_chroma(plan)) compile_pass(write_pass(pass), gpu_.architecture);
  }

 private:
  Gpu gpu_;
  Modules modules_;
  cuda::Stream stream_;
};

}  // namespace

std::shared_ptr<Backend> make_cuda_backend(int device) { return std::make_shared<CudaBackend>(device); }

int count_gpus() {
  try {
    return gpu_count_or_error();
  } catch (const Error&) {
    return 0;
  }
}

std::vector<std::string> describe_gpus() {
  std::vector<std::string> lines;
  try {
    for (int device = 0; device < gpu_count_or_error(); ++device) {
      const Gpu gpu = find_gpu(device);
      lines.push_back(fmt::format("{}: {}, compute capability {:.1f}, {} MiB{}", device, gpu.name,
                                  gpu.architecture / 10.0, gpu.memory >> 20,
                                  gpu.architecture < oldest_architecture ? " (too old)" : ""));
    }
    load_nvrtc();
  } catch (const Error& error) {
    lines.push_back(fmt::format("none usable: {}", error.what()));
  }
  return lines;
}

}  // namespace framefuse
