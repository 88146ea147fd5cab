#include "kernels/compiled_chain.hpp"

#include <fmt/format.h>

#include <map>
#include <mutex>
#include <set>

#include "kernels/plan/chain_builder.hpp"

namespace framefuse {
namespace {

struct Block {
  std::shared_ptr<char> memory;
  std::shared_ptr<const StillImage> image;  ///< Its address is in the block's key, so it must not be reused.
  std::int64_t frames = 0;                  ///< How many have used it.
};

std::array<View, 4> upright_views(const Image& image, Orientation orientation, const PlanRequest& request) {
  const PixelFormat& format = *image.type.format;
  std::array<View, 4> views;
  for (int channel = 0; channel < 4; ++channel) {
    const Component& component = format.components[channel];
    if (component.plane < 0) continue;
    Size size{image.type.width, image.type.height};
    if (contains(chroma_channels, channel)) size = size.halved(format.chroma_shift_x, format.chroma_shift_y);
    const Plane& plane = image.planes[component.plane];
    View view{static_cast<char*>(plane.data) + component.offset, component.step, plane.pitch, size.width,
              size.height};
    if (orientation.flip_x) view.data -= (view.width - 1) * (view.column_stride *= -1);
    if (orientation.flip_y) view.data -= (view.height - 1) * (view.row_stride *= -1);
    if (orientation.transpose)
      view = {view.data, view.row_stride, view.column_stride, view.height, view.width};
    view.data += request.first_row() * view.row_stride;
    view.row_stride *= request.row_step();
    view.height = request.field_rows(view.height);
    views[channel] = view;
  }
  return views;
}

FrameInfo frame_info(const PlanRequest& request) {
  // In the order of ChromaPosition.
  static constexpr std::array<std::array<float, 2>, 6> phases{
      {{0, 0.5}, {0.5, 0.5}, {0, 0}, {0.5, 0}, {0, 1}, {0.5, 1}}};
  auto [x, y] = phases.at(static_cast<std::size_t>(request.input.colour.chroma_position));
  if (request.orientation.flip_x) x = 1 - x;
  if (request.orientation.flip_y) y = 1 - y;
  if (request.orientation.transpose) std::swap(x, y);
  y = (y + static_cast<float>(request.first_row())) / static_cast<float>(request.row_step());
  return {request.output.width, request.output.height, request.row_step(), request.first_row(), 0, 0, x, y};
}

/// Values that between them give every plan that the key can lead to.
std::vector<Value> alternatives(const Parameter& parameter) {
  if (parameter.kind == Parameter::Kind::choice) return {parameter.choices.begin(), parameter.choices.end()};
  if (parameter.kind != Parameter::Kind::number) return {};
  const double span = parameter.maximum - parameter.minimum;
  return {parameter.minimum, parameter.minimum + span / 32, parameter.maximum};
}

}  // namespace

struct CompiledChain::Blocks {
  std::mutex mutex;
  std::map<std::string, std::weak_ptr<Block>> blocks;

  std::shared_ptr<Block> block_for(const Storage& storage, Field field, Backend& backend) {
    const std::lock_guard lock(mutex);
    std::erase_if(blocks, [](const auto& entry) { return entry.second.expired(); });
    std::weak_ptr<Block>& known =
        blocks[fmt::format("{} {} {}", static_cast<int>(field), storage.bytes, storage.key)];
    if (std::shared_ptr<Block> block = known.lock()) return block;
    const void* contents = storage.image ? storage.image->planes.data() : nullptr;
    auto block = std::make_shared<Block>(
        Block{backend.allocate(storage.bytes * (storage.history ? 2 : 1), contents), storage.image});
    known = block;
    return block;
  }
};

struct CompiledChain::Variant {
  Plan plan;
  std::vector<std::shared_ptr<Block>> blocks;
  std::unique_ptr<Program> program;
  Bindings bindings;
};

CompiledChain::CompiledChain(std::shared_ptr<Backend> backend, std::vector<FilterSpec> filters,
                             const PlanRequest& request, const CompiledChain* predecessor)
    : backend_(std::move(backend)),
      filters_(std::move(filters)),
      request_(request),
      blocks_(predecessor != nullptr ? predecessor->blocks_ : std::make_shared<Blocks>()) {}

CompiledChain::~CompiledChain() = default;

std::span<const Field> CompiledChain::fields(bool interlaced) const {
  static constexpr std::array all{Field::both, Field::top, Field::bottom};
  // A picture with one row of chroma has no second field.
  const int least_height =
      2 << std::max(upright_chroma_shifts(request_)[1], request_.output.format->chroma_shift_y);
  return interlaced && request_.output.height >= least_height ? std::span(all).last(2)
                                                              : std::span(all).first(1);
}

void CompiledChain::prepare(bool interlaced) {
  for (const Field field : fields(interlaced)) {
    std::unique_ptr<Variant>& slot = variants_[static_cast<std::size_t>(field)];
    if (slot) continue;
    PlanRequest request = request_;
    request.field = field;
    auto variant = std::make_unique<Variant>();
    variant->plan = make_plan(filters_, request);
    variant->program = backend_->compile(variant->plan);
    for (const Storage& storage : variant->plan.storages) {
      variant->blocks.push_back(blocks_->block_for(storage, field, *backend_));
    }
    variant->bindings.frame = frame_info(request);
    variant->bindings.storages.resize(variant->blocks.size());
    slot = std::move(variant);
  }
}

void CompiledChain::run(const Image& input, const Image& output, FrameStamp stamp, CUstream_st* stream) {
  prepare(input.interlaced);
  for (const Field field : fields(input.interlaced)) {
    Variant& variant = *variants_[static_cast<std::size_t>(field)];
    Bindings& bindings = variant.bindings;
    bindings.frame.number = static_cast<int>(stamp.number);
    bindings.frame.time = static_cast<float>(stamp.time);
    bindings.input = upright_views(input, request_.orientation, variant.plan.request);
    bindings.output = upright_views(output, {}, variant.plan.request);
    for (std::size_t index = 0; index < variant.blocks.size(); ++index) {
      const Storage& storage = variant.plan.storages[index];
      Block& block = *variant.blocks[index];
      const auto copy = [&](std::int64_t frame) { return block.memory.get() + frame % 2 * storage.bytes; };
      bindings.storages[index] = {block.memory.get()};
      if (!storage.history) continue;
      bindings.storages[index] = {copy(block.frames), block.frames > 0 ? copy(block.frames - 1) : nullptr};
      ++block.frames;
    }
    variant.program->run(bindings, stream);
  }
}

void CompiledChain::compile_alternatives(bool interlaced, const std::stop_token& stop) const {
  PlanRequest request = request_;
  request.field = fields(interlaced).front();
  std::set<std::string> seen{to_string(make_plan(filters_, request))};
  std::vector<FilterSpec> filters = filters_;
  for (std::size_t index = 0; index < filters.size(); ++index) {
    for (const Parameter& parameter : filters_[index].parameters) {
      for (const Value& value : alternatives(parameter)) {
        if (stop.stop_requested()) return;
        filters[index].values[parameter.name] = value;
        const Plan plan = make_plan(filters, request);
        if (seen.insert(to_string(plan)).second) backend_->compile(plan).reset();
      }
      filters[index].values = filters_[index].values;
    }
  }
}

}  // namespace framefuse
