// Fuses the builder's steps into passes. Per-pixel work is held back until something needs its result.
#include <fmt/format.h>

#include <algorithm>
#include <utility>

#include "framefuse/error.hpp"
#include "kernels/plan/chain_builder.hpp"
#include "kernels/plan/colour.hpp"

namespace framefuse {
namespace {

/// A share of a pass's limits. Luma and chroma may each take a copy of an operation, hence the half.
int weight_of(const Op& op) {
  if (std::holds_alternative<Matrix>(op.code)) return 14;
  int weight = std::max(9, static_cast<int>(op.values.size()));
  if (const auto* call = std::get_if<KernelCall>(&op.code)) {
    if (call->has_pictures()) weight += 18 * static_cast<int>(call->pictures.size());
  }
  return weight;
}
constexpr int max_weight = max_pass_values / 2 - 14;
static_assert(max_weight / 9 <= max_pass_tables && max_weight / 18 <= max_pass_pictures);

ChannelSet channels_of(const Accesses& accesses) {
  ChannelSet channels = 0;
  for (int channel = 0; channel < 4; ++channel) channels |= accesses[channel].used() ? 1U << channel : 0;
  return channels;
}

Accesses accesses_of(const PixelFormat& format, int storage) {
  Accesses accesses;
  for (int channel = 0; channel < 4; ++channel) {
    const Component& component = format.components[channel];
    if (component.plane < 0) continue;
    const bool chroma = contains(chroma_channels, channel);
    accesses[channel].storage = storage;
    accesses[channel].layout = {format.sample_bytes(),
                                component.plane,
                                component.offset,
                                component.step,
                                format.is_float() ? 1 : largest_code(format),
                                format.shift,
                                chroma ? format.chroma_shift_x : 0,
                                chroma ? format.chroma_shift_y : 0};
  }
  return accesses;
}

Accesses input_accesses(const PlanRequest& request) {
  Accesses accesses = accesses_of(*request.input.format, Access::input);
  const PixelFormat& output = *request.output.format;
  const bool has_colour = output.model != ColourModel::gray;
  for (Access& access : accesses) {
    Layout& layout = access.layout;
    if (request.orientation.transpose) std::swap(layout.shift_x, layout.shift_y);
    // Chroma that is averaged again is repeated, so that it comes back unchanged.
    layout.smooth_x = has_colour && layout.shift_x > output.chroma_shift_x;
    layout.smooth_y = has_colour && layout.shift_y > output.chroma_shift_y;
    layout.strided = request.orientation.transpose || request.orientation.flip_x;
  }
  return accesses;
}

/// The accesses of `channels`; on the chroma grid they are no longer subsampled.
Accesses select(const Accesses& accesses, ChannelSet channels, bool on_chroma_grid) {
  Accesses selected;
  for (int channel = 0; channel < 4; ++channel) {
    if (!contains(channels, channel)) continue;
    selected[channel] = accesses[channel];
    if (on_chroma_grid) selected[channel].layout.shift_x = selected[channel].layout.shift_y = 0;
  }
  return selected;
}

struct Shifts {
  int x = 0;
  int y = 0;

  [[nodiscard]] bool any() const { return x + y > 0; }
  bool operator==(const Shifts&) const = default;
};

/// Whether the chroma among `channels` is subsampled by `shifts`.
bool has_shifts(const Accesses& accesses, ChannelSet channels, Shifts shifts) {
  for (const int channel : {1, 2}) {
    const Layout& layout = accesses[channel].layout;
    if (contains(channels, channel) && Shifts{layout.shift_x, layout.shift_y} != shifts) return false;
  }
  return true;
}

/// Whether `ops` give the luma and the chroma among `wanted` each from its own kind.
bool keeps_chroma_apart(const std::vector<Op>& ops, ChannelSet wanted) {
  return (slice(ops, wanted & chroma_channels).needs & ~chroma_channels) == 0 &&
         (slice(ops, wanted & ~chroma_channels).needs & chroma_channels) == 0;
}

bool packs_chroma_with_luma(const Accesses& accesses) {
  return accesses[0].used() && accesses[1].used() && accesses[0].layout.plane == accesses[1].layout.plane;
}

/// Sets the channels that `ops` leave constant, so that they need not be stored or filtered.
Op refill(const std::vector<Op>& ops) {
  Matrix fill;
  const auto constants = constants_after(ops);
  for (int channel = 0; channel < 4; ++channel) {
    if (const auto& constant = constants[channel]) fill.rows[channel] = {0, 0, 0, 0, *constant};
  }
  return Op::affine("fill", fill);
}

Size size_after(const Core& core, Size size) {
  if (const auto* resampling = std::get_if<Resampling>(&core)) {
    (resampling->vertical ? size.height : size.width) = static_cast<int>(resampling->first.size());
  }
  return size;
}

/// For each step, the channels that it and later steps read.
std::vector<ChannelSet> live_before(const std::vector<Step>& steps, ChannelSet live) {
  std::vector<ChannelSet> result(steps.size());
  for (std::size_t index = steps.size(); index-- > 0;) {
    if (const auto* op = std::get_if<Op>(&steps[index])) live = slice({*op}, live).needs;
    if (std::holds_alternative<HistogramStep>(steps[index])) live |= luma_channel;
    if (std::holds_alternative<SnapshotStep>(steps[index])) live = all_channels;
    result[index] = live;
  }
  return result;
}

class Planner {
 public:
  Planner(const PlanRequest& request, ChainBuilder::Result chain)
      : plan_{request, std::move(chain.storages), {}},
        working_{chain.chroma_shift_x, chain.chroma_shift_y},
        source_(input_accesses(request)),
        sizes_{request.size(), request.size().halved(working_.x, working_.y)} {
    const Accesses output = accesses_of(*request.output.format, Access::output);
    const std::vector<ChannelSet> live = live_before(chain.steps, channels_of(output));
    for (std::size_t index = 0; index < chain.steps.size(); ++index) {
      live_ = live[index];
      std::visit([this](auto& step) { this->add(std::move(step)); }, chain.steps[index]);
    }
    write(output);
  }

  Plan take() { return std::move(plan_); }

 private:
  std::vector<Op>& latest_ops() { return core_ ? after_ : before_; }

  void add(Op op) {
    if (auto* call = std::get_if<KernelCall>(&op.code)) {
      call->pictures[0].storage = std::exchange(snapshot_, -1);
    }
    int weight = weight_of(op);
    for (const auto* ops : {&before_, &after_}) {
      for (const Op& held : *ops) weight += weight_of(held);
    }
    if (weight > max_weight) spill(live_, {});
    append(latest_ops(), std::move(op));
  }

  void add(SeparableStep step) {
    const ChannelSet varying = live_ & ~refill(latest_ops()).writes;
    const bool fuses = !core_ && has_shifts(source_, slice(before_, varying).needs, working_) &&
                       (!working_.any() || keeps_chroma_apart(before_, varying));
    if (!fuses) spill(live_, working_);
    append(after_, refill(before_));
    for (int grid = 0; grid < 2; ++grid) sizes_[grid] = size_after(step.cores[grid], sizes_[grid]);
    core_ = std::move(step);
  }

  void add(HistogramStep step) {
    if (core_) spill(live_, working_);
    Sweep sweep = per_pixel_sweep(before_, {}, luma_channel, false);
    sweep.core = std::move(step.histogram);
    sweep.core_label = std::move(step.label);
    plan_.passes.push_back({{std::move(sweep)}});
  }

  void add(SnapshotStep step) {
    finish_core_unless_it_reaches(float_planes(-1, all_channels, {}));
    const bool scratch = step.picture.storage < 0;
    const Accesses planes = float_planes(scratch ? next_scratch() : step.picture.storage, all_channels, {});
    write(planes);
    if (scratch) snapshot_ = planes[0].storage;
  }

  /// A pass reads only what the last one stored, so two storages take turns.
  int next_scratch() {
    std::swap(scratch_[0], scratch_[1]);
    if (scratch_[0] < 0) {
      scratch_[0] = static_cast<int>(plan_.storages.size());
      plan_.storages.push_back({scratch_[1] < 0 ? "scratch A" : "scratch B"});
    }
    return scratch_[0];
  }

  /// Lays `channels` out in `storage` and grows it to fit; with -1, gives the layout alone.
  Accesses float_planes(int storage, ChannelSet channels, Shifts shifts) {
    Accesses planes;
    std::size_t end = 0;
    for (int channel = 0; channel < 4; ++channel) {
      if (!contains(channels, channel)) continue;
      const bool small = shifts.any() && contains(chroma_channels, channel);
      const Size size = sizes_[small ? 1 : 0];
      const Layout layout{4, channel, 0, 4, 1, 0, small ? shifts.x : 0, small ? shifts.y : 0};
      planes[channel] = {layout, storage, end, float_pitch(size.width), size};
      end += sizeof(float) * planes[channel].pitch * size.height;
    }
    if (storage >= 0) plan_.storages[storage].bytes = std::max(plan_.storages[storage].bytes, end);
    return planes;
  }

  /// Computes all that is held back into scratch.
  void spill(ChannelSet wanted, Shifts shifts) {
    finish_core_unless_it_reaches(float_planes(-1, wanted & ~refill(latest_ops()).writes, shifts));
    Op fill = refill(latest_ops());
    write(float_planes(next_scratch(), wanted & ~fill.writes, shifts));
    append(before_, std::move(fill));
  }

  /// Gives the held core a pass of its own where it cannot store into `target` directly.
  void finish_core_unless_it_reaches(const Accesses& target) {
    if (!core_) return;
    const ChannelSet wanted = channels_of(target);
    const auto uses = [](const Accesses& accesses, int storage) {
      return std::ranges::any_of(accesses, [&](const Access& a) { return a.used() && a.storage == storage; });
    };
    const bool overwrites_neighbours =
        plan_.request.in_place && uses(source_, Access::input) && target[0].storage == Access::output;
    if (!overwrites_neighbours && has_shifts(target, wanted, working_) &&
        (!working_.any() || (keeps_chroma_apart(after_, wanted) && !packs_chroma_with_luma(target)))) {
      return;
    }
    std::vector<Op> rest = std::exchange(after_, {});
    emit_core(float_planes(next_scratch(), slice(rest, wanted).needs, working_));
    before_ = std::move(rest);
  }

  void write(const Accesses& target) {
    finish_core_unless_it_reaches(target);
    if (core_) {
      emit_core(target);
    } else {
      emit_per_pixel(target);
    }
  }

  [[nodiscard]] Sweep per_pixel_sweep(const std::vector<Op>& ops, const Accesses& target, ChannelSet wanted,
                                      bool on_chroma_grid) const {
    Slice work = slice(ops, wanted);
    Sweep sweep;
    const Layout& chroma = target[contains(wanted, 1) ? 1 : 2].layout;
    sweep.size = on_chroma_grid ? sizes_[0].halved(chroma.shift_x, chroma.shift_y) : sizes_[0];
    sweep.loads = select(source_, work.needs, on_chroma_grid);
    sweep.before = std::move(work.ops);
    sweep.stores = select(target, wanted, on_chroma_grid);
    return sweep;
  }

  void emit_per_pixel(const Accesses& target) {
    const ChannelSet wanted = channels_of(target);
    const Layout& chroma = target[contains(wanted, 1) ? 1 : 2].layout;
    const Shifts shifts{chroma.shift_x, chroma.shift_y};
    const bool apart = shifts.any() && !packs_chroma_with_luma(target) &&
                       keeps_chroma_apart(before_, wanted) &&
                       has_shifts(source_, slice(before_, wanted).needs, shifts);
    emit(target, apart, [&](ChannelSet channels, bool on_chroma_grid) {
      return per_pixel_sweep(before_, target, channels, on_chroma_grid);
    });
  }

  void emit_core(const Accesses& target) {
    emit(target, working_.any(), [&](ChannelSet channels, bool on_chroma_grid) {
      Slice after = slice(after_, channels);
      if (after.needs == 0) return per_pixel_sweep(after_, target, channels, on_chroma_grid);
      Slice before = slice(before_, after.needs);
      const int grid = on_chroma_grid ? 1 : 0;
      return Sweep{sizes_[grid],          select(source_, before.needs, on_chroma_grid),
                   std::move(before.ops), core_->cores[grid],
                   core_->label,          after.needs,
                   std::move(after.ops),  select(target, channels, on_chroma_grid)};
    });
  }

  void emit(const Accesses& target, bool chroma_apart, const std::function<Sweep(ChannelSet, bool)>& sweep) {
    const ChannelSet chroma = chroma_apart ? channels_of(target) & chroma_channels : 0;
    const ChannelSet others = channels_of(target) & ~chroma;
    Pass pass;
    if (others != 0) pass.sweeps.push_back(sweep(others, false));
    if (chroma != 0) pass.sweeps.push_back(sweep(chroma, true));
    if (!pass.sweeps.empty()) plan_.passes.push_back(std::move(pass));
    source_ = target;
    before_.clear();
    core_.reset();
    after_.clear();
  }

  Plan plan_;
  Shifts working_;
  ChannelSet live_ = 0;
  std::array<int, 2> scratch_{-1, -1};
  int snapshot_ = -1;

  // What is held back: the picture so far is after_(core_(before_(source_))), at sizes_.
  Accesses source_;
  std::vector<Op> before_;
  std::optional<SeparableStep> core_;
  std::vector<Op> after_;
  std::array<Size, 2> sizes_;
};

void check(const PlanRequest& request) {
  check_image_type(request.input);
  check_image_type(request.output);
  Size upright{request.input.width, request.input.height};
  if (request.orientation.transpose) std::swap(upright.width, upright.height);
  if (upright.width != request.output.width || upright.height != request.output.height) {
    throw Error(fmt::format("the output is {}x{}, but the filters give {}x{}", request.output.width,
                            request.output.height, upright.width, upright.height));
  }
  if (request.in_place && request.input != request.output) {
    throw Error("filtering in place needs the same image type for input and output");
  }
}

}  // namespace

Plan make_plan(std::span<const FilterSpec> filters, const PlanRequest& request) {
  check(request);
  return Planner(request, ChainBuilder::lower(filters, request)).take();
}

}  // namespace framefuse
