#include "framefuse/chain.hpp"

#include <fmt/format.h>

#include "framefuse/wrap.hpp"
#include "kernels/compiled_chain.hpp"
#include "kernels/nearest_name.hpp"
#include "pipeline/load_job.hpp"

namespace framefuse {
namespace {

/// The bytes of one plane: `rows` runs of `length`, `pitch` apart, from the lowest address up.
struct Extent {
  std::intptr_t begin;
  std::intptr_t length;
  std::intptr_t pitch;
  int rows;

  [[nodiscard]] std::intptr_t end() const { return begin + (rows - 1) * pitch + length; }
};

Extent extent_of(const Image& image, int index) {
  const Plane& plane = image.planes[index];
  const int rows = image.type.format->rows(index, image.type.height);
  return {reinterpret_cast<std::intptr_t>(plane.data) + std::min<std::intptr_t>(0, (rows - 1) * plane.pitch),
          static_cast<std::intptr_t>(image.type.format->row_bytes(index, image.type.width)),
          std::abs(plane.pitch), rows};
}

/// Regions side by side in one matrix interleave without overlapping.
bool overlap(const Extent& a, const Extent& b) {
  if (a.end() <= b.begin || b.end() <= a.begin) return false;
  if (a.pitch != b.pitch) return true;
  const std::intptr_t column = ((b.begin - a.begin) % a.pitch + a.pitch) % a.pitch;
  return column < a.length || column + b.length > a.pitch;
}

/// Returns the GPU that the image is on, if it is device memory.
std::optional<int> check_memory(const Image& image, const char* role) {
  std::optional<int> device;
  for (int index = 0; index < image.type.format->plane_count(); ++index) {
    const auto fail = [&](const std::string& why) {
      throw Error(fmt::format("plane {} of the {} {}", index, role, why));
    };
    const Plane& plane = image.planes[index];
    if (plane.data == nullptr) fail("is null");
    if (plane.pitch > 1L << 40 || plane.pitch < -(1L << 40))
      fail(fmt::format("has an impossible pitch of {}", plane.pitch));
    const Extent extent = extent_of(image, index);
    if (extent.pitch < extent.length) {
      fail(fmt::format("has a pitch of {} bytes, and its rows take {}", plane.pitch, extent.length));
    }
    const std::optional<GpuAllocation> allocation = find_gpu_allocation(plane.data);
    if (image.memory == Memory::host) {
      if (allocation && !allocation->host_can_read) fail("is given as host memory, but it is on a GPU");
      continue;
    }
    if (!allocation) fail("is given as device memory, but it is ordinary host memory or has been freed");
    if (extent.begin < reinterpret_cast<std::intptr_t>(allocation->begin) ||
        extent.end() > reinterpret_cast<std::intptr_t>(allocation->end)) {
      fail("runs past its allocation; check its size and pitch");
    }
    if (device && device != allocation->device) fail("is on another GPU than plane 0");
    device = allocation->device;
  }
  return device;
}

struct Placement {
  std::optional<int> device;
  bool in_place = false;
};

Placement check_images(const Image& input, const Image& output) {
  check_image_type(input.type);
  check_image_type(output.type);
  Placement placement{check_memory(input, "input"), input.planes[0].data == output.planes[0].data};
  if (check_memory(output, "output") != placement.device) {
    throw Error("the input and the output must both be in host memory, or both on one GPU");
  }
  for (int from = 0; from < input.type.format->plane_count(); ++from) {
    for (int to = 0; to < output.type.format->plane_count(); ++to) {
      const bool same = placement.in_place && from == to &&
                        input.planes[from].data == output.planes[to].data &&
                        input.planes[from].pitch == output.planes[to].pitch;
      if (!same && overlap(extent_of(input, from), extent_of(output, to))) {
        throw Error("the input and the output overlap without being the same image");
      }
    }
  }
  return placement;
}

}  // namespace

ImageType image_type(int width, int height, std::string_view format, Colour colour) {
  const PixelFormat* found = find_pixel_format(format);
  if (found == nullptr) {
    std::vector<std::string> names;
    for (const PixelFormat& known : pixel_formats()) names.push_back(known.name);
    throw Error(fmt::format("there is no pixel format \"{}\".{}", format, did_you_mean(format, names)));
  }
  return {width, height, found, colour};
}

ImageType output_type(const Config& config, const ImageType& input) {
  const PictureFacts facts = facts_after(load_settings(config).filters, {input.width, input.height});
  return {facts.width, facts.height, input.format, input.colour};
}

struct Chain::State {
  State(std::optional<int> gpu, bool fields, std::shared_ptr<Backend> backend,
        std::vector<FilterSpec> filters, const PlanRequest& request)
      : device(gpu), interlaced(fields), chain(std::move(backend), std::move(filters), request) {}

  std::optional<int> device;
  bool interlaced;
  CompiledChain chain;
  std::int64_t frames = 0;
};

Chain::Chain(const Config& config, const Image& input, const Image& output) {
  JobSettings settings = load_job(config);
  const auto [device, in_place] = check_images(input, output);
  if (settings.pipeline.backend == (device ? BackendChoice::cpu : BackendChoice::cuda)) {
    throw ConfigError(device ? "the cpu back end cannot filter device memory"
                             : "the cuda back end cannot filter host memory without a copy; use a Stream");
  }
  state_ = std::make_unique<State>(
      device, input.interlaced,
      device ? make_cuda_backend(*device) : make_cpu_backend(settings.pipeline.threads),
      std::move(settings.filters), PlanRequest{input.type, output.type, {}, in_place});
  require_single_rate(state_->chain.facts());
  state_->chain.prepare(input.interlaced);
}

Chain::Chain(Chain&&) noexcept = default;
Chain& Chain::operator=(Chain&&) noexcept = default;
Chain::~Chain() = default;

void Chain::apply(const Image& input, const Image& output, CUstream_st* stream, std::optional<double> time) {
  const Placement placement = check_images(input, output);
  const PlanRequest& request = state_->chain.request();
  if (input.type != request.input || output.type != request.output) {
    throw Error(fmt::format("this chain is for {} to {}, not for {} to {}", to_string(request.input),
                            to_string(request.output), to_string(input.type), to_string(output.type)));
  }
  if (placement.device != state_->device)
    throw Error("the images are not in the memory that this chain was made for");
  if (input.interlaced != state_->interlaced)
    throw Error("the input's interlacing is not what this chain was made for");
  if (placement.in_place && !request.in_place) {
    throw Error("to filter in place, make the chain with one image as both input and output");
  }
  const std::int64_t number = state_->frames++;
  state_->chain.run(input, output, {number, time.value_or(static_cast<double>(number) / 30)}, stream);
}

}  // namespace framefuse
