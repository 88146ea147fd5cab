#include "kernels/compiled_chain.hpp"

#include <fmt/format.h>
#include <spdlog/spdlog.h>

#include <cmath>
#include <map>
#include <mutex>

#include <utility>

#include "framefuse/error.hpp"
#include "kernels/footage.hpp"
#include "kernels/plan/accesses.hpp"

namespace framefuse {
namespace {

/// Brings footage to the back end and filters it into a storage.
class Feeder {
 public:
  Feeder(const std::shared_ptr<Backend>& backend, const Feed& feed, char* planes)
      : backend_(backend),
        footage_(feed.footage),
        target_{feed.type},
        chain_(backend, feed.filters, {footage_->type(), target_.type, footage_->orientation()}) {
    const auto pitch = static_cast<std::ptrdiff_t>(feed.type.format->row_bytes(0, feed.type.width));
    for (int channel = 0; channel < feed.type.format->plane_count(); ++channel) {
      target_.planes[target_.type.format->components[channel].plane] = {
          planes + channel * pitch * feed.type.height, pitch};
    }
    chain_.prepare(false);
  }

  void advance_to(double time, CUstream_st* stream) {
    const Footage::Shot shot = footage_->at(time);
    if (std::exchange(serial_, shot.serial) == shot.serial) return;
    if (shot.span.size() > capacity_) copy_ = backend_->allocate(capacity_ = shot.span.size(), nullptr);
    backend_->upload(copy_.get(), shot.span, stream);
    chain_.run(moved_to(copy_.get(), {shot.image.type, shot.image.planes}, shot.span.data()), target_, {},
               stream);
  }

 private:
  std::shared_ptr<Backend> backend_;
  std::shared_ptr<Footage> footage_;
  Image target_;
  std::shared_ptr<char> copy_;
  std::size_t capacity_ = 0;
  CompiledChain chain_;  ///< After the copy, since it waits for the GPU when it ends.
  std::optional<std::int64_t> serial_;
};

struct Block {
  std::shared_ptr<char> memory;
  Storage storage;                   ///< Keeps alive what the key names by its address.
  std::unique_ptr<Feeder> feeder{};  ///< Of footage that moves.
  std::int64_t frames = 0;           ///< How many have used it.
  bool stale = false;                ///< It must be zeros again before the next frame.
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
    View view = reframed({static_cast<char*>(plane.data) + component.offset, component.step, plane.pitch,
                          size.width, size.height},
                         {{0, 0, size}, orientation});
    view.data += request.first_row() * view.row_stride;
    view.row_stride *= request.row_step();
    view.height = request.field_rows(view.height);
    views[channel] = view;
  }
  return views;
}

FrameInfo frame_info(const PlanRequest& request) {
  FrameInfo frame;
  frame.row_step = request.row_step();
  frame.first_row = request.first_row();
  frame.chroma_phase_x = chroma_phase(request)[0];
  frame.chroma_phase_y = chroma_phase(request)[1];
  return frame;
}

/// Values that between them give every plan that the key can lead to.
std::vector<Value> alternatives(const Parameter& parameter) {
  if (parameter.kind == Parameter::Kind::choice) return {parameter.choices.begin(), parameter.choices.end()};
  if (parameter.kind == Parameter::Kind::boolean) return {false, true};
  if (!std::holds_alternative<double>(parameter.initial)) return {};
  const double span = parameter.maximum - parameter.minimum;
  std::vector<Value> values{parameter.minimum, parameter.initial, parameter.maximum};
  // Plans change at the small values, so those are tried most closely.
  for (double step = span / 4; step > span / 1000; step /= 2) {
    values.emplace_back(parameter.minimum +
                        (parameter.kind == Parameter::Kind::integer ? std::ceil(step) : step));
  }
  if (parameter.kind == Parameter::Kind::integer && span > 2) values.emplace_back(parameter.minimum + 2);
  return values;
}

}  // namespace

Image moved_to(void* copy, Image image, const void* start) {
  for (int plane = 0; plane < image.type.format->plane_count(); ++plane) {
    void*& data = image.planes[plane].data;
    data = static_cast<char*>(copy) + (static_cast<const char*>(data) - static_cast<const char*>(start));
  }
  return image;
}

struct CompiledChain::Blocks {
  std::mutex mutex;
  std::map<std::string, std::weak_ptr<Block>> blocks;

  std::shared_ptr<Block> block_for(const Storage& storage, Field field,
                                   const std::shared_ptr<Backend>& backend) {
    const std::lock_guard lock(mutex);
    std::erase_if(blocks, [](const auto& entry) { return entry.second.expired(); });
    if (storage.feed) field = Field::both;  // Both fields read one picture.
    std::weak_ptr<Block>& known = blocks[fmt::format("{} {} {} {}", static_cast<int>(field), storage.bytes,
                                                     storage.frames, storage.key)];
    if (std::shared_ptr<Block> block = known.lock()) return block;
    auto block = std::make_shared<Block>(
        Block{backend->allocate(storage.bytes * storage.frames,
                                storage.contents ? storage.contents->data() : nullptr),
              storage});
    if (storage.feed && storage.feed->footage->is_still()) {
      Feeder(backend, *storage.feed, block->memory.get()).advance_to(0, nullptr);
    } else if (storage.feed) {
      block->feeder = std::make_unique<Feeder>(backend, *storage.feed, block->memory.get());
    }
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
      blocks_(predecessor != nullptr ? predecessor->blocks_ : std::make_shared<Blocks>()) {
  request_.resamples_both_axes = backend_->resamples_both_axes();
  check_image_type(request.input);
  check_image_type(request.output);
  // A picture with one row of chroma has no second field.
  const int least_height = 2 << std::max(input_shifts(request).y, request.output.format->chroma_shift_y);
  has_two_fields_ = true;
  for (std::size_t count = 0; count <= filters_.size(); ++count) {
    facts_ = facts_after(std::span(filters_).first(count), request.input_facts());
    has_two_fields_ = has_two_fields_ && facts_.height >= least_height && !facts_.deinterlaced;
  }
  PictureFacts kept = facts_;
  if (predecessor != nullptr) {  // These two only widen what an output should hold.
    kept.adds_colour = predecessor->facts_.adds_colour;
    kept.adds_alpha = predecessor->facts_.adds_alpha;
  }
  if (predecessor != nullptr && kept != predecessor->facts_) {
    throw ConfigError("these filters change the output's size, rate or colour space, which takes a new run");
  }
}

CompiledChain::~CompiledChain() = default;

std::span<const Field> CompiledChain::fields(bool interlaced) const {
  static constexpr std::array all{Field::both, Field::top, Field::bottom};
  return interlaced && has_two_fields_ ? std::span(all).last(2) : std::span(all).first(1);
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
      variant->blocks.push_back(blocks_->block_for(storage, field, backend_));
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
    bindings.frame.first_field = !input.interlaced ? -1 : input.bottom_field_first ? 1 : 0;
    bindings.frame.time = static_cast<float>(stamp.time);
    bindings.input = upright_views(input, request_.orientation, variant.plan.request);
    bindings.output = upright_views(output, {}, variant.plan.request);
    for (std::size_t index = 0; index < variant.blocks.size(); ++index) {
      const Storage& storage = variant.plan.storages[index];
      Block& block = *variant.blocks[index];
      if (std::exchange(block.stale, false))
        backend_->upload(block.memory.get(), std::vector<std::byte>(storage.bytes), stream);
      bindings.storages[index] = {block.memory.get(), storage.bytes, storage.frames, block.frames++};
      if (block.feeder) block.feeder->advance_to(stamp.time, stream);
    }
    variant.program->run(bindings, stream);
  }
}

void CompiledChain::restart() {
  for (const std::unique_ptr<Variant>& variant : variants_) {
    if (!variant) continue;
    for (const std::shared_ptr<Block>& block : variant->blocks) block->frames = 0;
    // A frame reads of the other storages only what it, or the frames that it counts, have written.
    for (const Pass& pass : variant->plan.passes) {
      for (const Sweep& sweep : pass.sweeps) {
        if (const auto* histogram = std::get_if<Histogram>(&sweep.core))
          variant->blocks[histogram->table]->stale = true;
      }
    }
  }
}

std::string CompiledChain::describe(bool interlaced) const {
  PlanRequest request = request_;
  request.field = fields(interlaced).front();
  return (request.field == Field::both ? "" : "each field goes through the passes on its own\n") +
         to_string(make_plan(filters_, request));
}

void CompiledChain::compile_alternatives(bool interlaced, const std::stop_token& stop) const {
  PlanRequest request = request_;
  request.field = fields(interlaced).front();

  std::vector<FilterSpec> filters = filters_;
  for (std::size_t index = 0; index < filters.size(); ++index) {
    for (const Parameter& parameter : filters_[index].parameters) {
      for (const Value& value : alternatives(parameter)) {
        if (stop.stop_requested()) return;
        filters[index].values[parameter.name] = value;
        try {
          backend_->compile_ahead(make_plan(filters, request));
        } catch (const Error& error) {  // The value does not fit the others; a reload to it will say why.
          spdlog::trace("not compiled ahead: {}", error.what());
        }
      }
      filters[index].values = filters_[index].values;
    }
  }
}

}  // namespace framefuse
