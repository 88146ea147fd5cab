// Fuses a chain's steps into passes. Per-pixel work is held back until something needs its result.
#include <fmt/format.h>

#include <algorithm>
#include <functional>
#include <set>
#include <utility>

#include "framefuse/error.hpp"
#include "kernels/plan/steps.hpp"

namespace framefuse {
namespace {

/// What operations take of a pass's arguments.
struct Demand {
  std::size_t values = 0;
  std::size_t tables = 0;
  std::size_t pictures = 0;
  std::size_t sources = 0;

  void add(const Op& op) {
    constexpr std::size_t matrix_values = 14;
    values += is_matrix(op) ? matrix_values : std::max<std::size_t>(op.values.size() + 2, 6);
    tables += op.table >= 0 ? 1 : 0;
    sources += op.sources.size();
    const auto* call = std::get_if<KernelCall>(&op.code);
    if (call != nullptr && call->has_pictures()) pictures += call->pictures.size();
  }

  /// With room left for a fill, and for a histogram's key and reduction.
  [[nodiscard]] bool fits() const {
    return values + 32 <= max_pass_values && tables < max_pass_tables && pictures <= max_pass_pictures &&
           sources + 2 <= max_pass_sources;
  }
};

struct Hold {
  ChannelSet wanted = 0;
  std::size_t last_step = 0;
  std::array<SourceRef, 4> sources;
};

Size size_after(const Resampling& resampling, Size size) {
  (resampling.vertical ? size.height : size.width) = static_cast<int>(resampling.first.size());
  return size;
}

/// For each step, the channels that it and later steps read. Notes in `holds` what is read of each.
std::vector<ChannelSet> live_before(const std::vector<Step>& steps, ChannelSet live,
                                    std::vector<Hold>& holds) {
  std::vector<ChannelSet> result(steps.size());
  for (std::size_t index = steps.size(); index-- > 0;) {
    const auto needs = [&](const Op& op, ChannelSet wanted) {
      for (const SourceRef& source : op.sources) {
        if (source.hold < 0 || (op.writes & wanted) == 0) continue;
        holds[source.hold].wanted |= 1U << source.channel;
        holds[source.hold].last_step = std::max(holds[source.hold].last_step, index);
      }
      return slice({op}, wanted).needs;
    };
    const Step& step = steps[index];
    if (const auto* op = std::get_if<Op>(&step)) live = needs(*op, live);
    if (const auto* count = std::get_if<HistogramStep>(&step))
      live |= count->key ? needs(*count->key, luma_channel) : luma_channel;
    if (const auto* snapshot = std::get_if<SnapshotStep>(&step)) live |= snapshot->channels;
    if (const auto* hold = std::get_if<HoldStep>(&step)) live |= holds[hold->number].wanted;
    if (std::holds_alternative<BlankStep>(step)) live = 0;
    result[index] = live;
  }
  return result;
}

bool reads_chroma_sources(const Op& op) {
  return !op.sources.empty() && (op.writes & luma_channel) == 0 && (op.writes & chroma_channels) != 0;
}

std::vector<Op> on_grid(std::vector<Op> ops, bool of_chroma) {
  for (Op& op : ops) {
    for (SourceRef& source : op.sources) {
      if (of_chroma) source.access.layout.shift_x = source.access.layout.shift_y = 0;
    }
  }
  return ops;
}

class Planner {
 public:
  Planner(const PlanRequest& request, Steps chain)
      : plan_{request, std::move(chain.storages), {}},
        working_(chain.working),
        holds_(chain.holds),
        source_(input_accesses(request)) {
    const PictureFacts facts = request.input_facts();
    resize({facts.width, request.field_rows(facts.height)});
    const Accesses output = output_accesses(request);
    const std::vector<ChannelSet> live = live_before(chain.steps, channels_of(output), holds_);
    for (; step_ < chain.steps.size(); ++step_) {
      live_ = live[step_];
      std::visit([this](auto& step) { this->add(std::move(step)); }, chain.steps[step_]);
    }
    live_ = channels_of(output);
    if (packs_chroma_with_luma(output)) finish_chroma_sources();
    write(output);
  }

  Plan take() { return std::move(plan_); }

 private:
  std::vector<Op>& latest_ops() { return core_ ? after_ : before_; }

  void resize(Size size) { sizes_ = {size, size.halved(working_.x, working_.y)}; }

  void resolve(Op& op) const {
    for (SourceRef& source : op.sources) {
      if (source.hold < 0) continue;
      const SourceRef& held = holds_[source.hold].sources[source.channel];
      source = {-1, source.channel, source.lattice, held.access, held.scale, held.offset + source.offset};
    }
  }

  void add(Op op) {
    if (auto* call = std::get_if<KernelCall>(&op.code))
      call->pictures[0].storage = std::exchange(snapshot_, -1);
    resolve(op);
    Demand demand;
    demand.add(op);
    for (const auto* ops : {&before_, &after_}) {
      for (const Op& held : *ops) demand.add(held);
    }
    if (!keeps_chroma_apart({op}, all_channels)) finish_chroma_sources();
    if (!demand.fits()) spill(live_, {});
    append(latest_ops(), std::move(op));
  }

  /// Work on chroma's neighbours gets a pass on chroma's own grid before anything mixes it with luma,
  /// where it would be done for every pixel.
  void finish_chroma_sources() {
    if (working_.any() && std::ranges::any_of(slice(latest_ops(), live_).ops, reads_chroma_sources) &&
        keeps_chroma_apart(latest_ops(), live_)) {
      spill(live_, working_);
    }
  }

  void add(SeparableStep step) {
    const ChannelSet varying = live_ & ~refill(latest_ops()).writes;
    const Slice before = slice(before_, varying);
    // A core would repeat a read of sources for each tap or tile that covers it.
    const bool fuses = !core_ && has_shifts(source_, before.needs, working_) &&
                       (!working_.any() || keeps_chroma_apart(before_, varying)) &&
                       std::ranges::all_of(before.ops, [](const Op& op) { return op.sources.empty(); });
    // Along both axes at once, a transposed picture would be read against its grain.
    if (!fuses || (step.seconds[0] && is_strided(source_))) spill(live_, working_);
    append(after_, refill(before_));
    for (int grid = 0; grid < 2; ++grid) {
      if (const auto* first = std::get_if<Resampling>(&step.cores[grid]))
        sizes_[grid] = size_after(*first, sizes_[grid]);
      if (const auto& second = step.seconds[grid]) sizes_[grid] = size_after(*second, sizes_[grid]);
    }
    core_ = std::move(step);
  }

  void add(HistogramStep step) {
    if (core_) spill(live_, keeps_chroma_apart(after_, live_) ? working_ : Shifts());
    std::vector<Op> ops = before_;
    if (step.key) resolve(ops.emplace_back(std::move(*step.key)));
    Sweep sweep = per_pixel_sweep(ops, {}, luma_channel, false);
    sweep.size = step.tile.value_or(sweep.size);
    sweep.core = std::move(step.histogram);
    sweep.core_label = std::move(step.label);
    plan_.passes.push_back({{std::move(sweep)}});
  }

  void add(SnapshotStep step) {
    finish_core_unless_it_reaches(float_planes(-1, step.channels, step.shifts));
    Op fill = refill(latest_ops());
    const int storage = step.storage < 0 ? free_scratch() : step.storage;
    write(float_planes(storage, step.channels, step.shifts));
    if (step.storage < 0) snapshot_ = storage;
    if (step.channels != all_channels) append(before_, std::move(fill));
  }

  /// `channel` of the picture so far, if that is just a scale and an offset away from what is stored.
  [[nodiscard]] std::optional<SourceRef> readable(int channel) const {
    const Slice work = slice(before_, 1U << channel);
    const Matrix unchanged;
    const Matrix* matrix = work.ops.empty() ? &unchanged : std::get_if<Matrix>(&work.ops[0].code);
    if (core_ || work.ops.size() > 1 || matrix == nullptr || (work.needs & ~(1U << channel)) != 0)
      return std::nullopt;
    const Matrix::Row& row = matrix->rows[channel];
    SourceRef source{-1, channel, {}, {}, 0, static_cast<float>(row[4])};
    if (work.needs == 0) return source;
    const Layout& layout = (source.access = source_[channel]).layout;
    source.scale = static_cast<float>(row[channel] / (layout.maximum << layout.shift));
    const bool fit = !layout.strided && !layout.mirrored && has_shifts(source_, work.needs, working_) &&
                     !would_be_overwritten();
    return fit ? std::optional(source) : std::nullopt;
  }

  void add(HoldStep step) {
    Hold& hold = holds_[step.number];
    for (int channel = 0; channel < 4; ++channel) {
      if (contains(hold.wanted, channel) && !readable(channel)) spill(live_, working_);
    }
    for (int channel = 0; channel < 4; ++channel) {
      if (contains(hold.wanted, channel)) hold.sources[channel] = readable(channel).value();
    }
  }

  void add(BlankStep step) {
    start_from({});
    resize(step.size);
  }

  void add(const ReframeStep& step) {
    const Rectangle& part = step.reframing.part;
    const Orientation& orientation = step.reframing.orientation;
    // Subsampled chroma can be cut and turned only between its samples.
    const auto falls_between = [&](Shifts s) {
      return (!orientation.transpose || s.x == s.y) &&
             (part.x | (orientation.flip_x ? part.size.width : 0)) % (1 + s.x) == 0 &&
             (part.y | (orientation.flip_y ? part.size.height : 0)) % (1 + s.y) == 0;
    };
    const bool placeless = std::ranges::all_of(before_, is_matrix);
    const bool smooth = source_[1].layout.smooth_x || source_[1].layout.smooth_y;
    if (core_ || !placeless || smooth || would_be_overwritten() || !falls_between(shifts_of(source_))) {
      spill(live_, falls_between(working_) && !smooth ? working_ : Shifts());
    }
    for (Access& access : source_) {
      const Layout& layout = access.layout;
      access.reframings.push_back({{part.x >> layout.shift_x, part.y >> layout.shift_y,
                                    part.size.halved(layout.shift_x, layout.shift_y)},
                                   orientation});
    }
    turn(source_, orientation);
    resize(orientation.transpose ? Size{part.size.height, part.size.width} : part.size);
  }

  /// Whether the picture so far comes from memory that the last pass writes.
  [[nodiscard]] bool would_be_overwritten() const {
    return plan_.request.in_place && std::ranges::any_of(source_, [](const Access& a) {
             return a.used() && a.storage == Access::input;
           });
  }

  /// A scratch storage that nothing held back, and no later step, reads.
  int free_scratch() {
    std::set<int> busy;
    for (const Access& access : source_) busy.insert(access.storage);
    const auto note = [&](const auto& sources) {
      for (const SourceRef& source : sources) busy.insert(source.access.storage);
    };
    for (const auto* ops : {&before_, &after_}) {
      for (const Op& op : *ops) note(op.sources);
    }
    for (const Hold& hold : holds_) {
      if (hold.last_step >= step_) note(hold.sources);
    }
    for (const int storage : scratch_) {
      if (!busy.contains(storage)) return storage;
    }
    plan_.storages.push_back({fmt::format("scratch {:c}", 'A' + scratch_.size())});
    return scratch_.emplace_back(static_cast<int>(plan_.storages.size()) - 1);
  }

  /// Lays `channels` out in `storage` and grows it to fit; with -1, gives the layout alone.
  Accesses float_planes(int storage, ChannelSet channels, Shifts shifts) {
    Accesses planes;
    const std::size_t bytes = lay_out_floats(planes, storage, channels, shifts, sizes_);
    if (storage >= 0) plan_.storages[storage].bytes = std::max(plan_.storages[storage].bytes, bytes);
    return planes;
  }

  /// Computes all that is held back into scratch.
  void spill(ChannelSet wanted, Shifts shifts) {
    finish_core_unless_it_reaches(float_planes(-1, wanted & ~refill(latest_ops()).writes, shifts));
    Op fill = refill(latest_ops());
    write(float_planes(free_scratch(), wanted & ~fill.writes, shifts));
    append(before_, std::move(fill));
  }

  /// Gives the held core a pass of its own where it cannot store into `target` directly.
  void finish_core_unless_it_reaches(const Accesses& target) {
    if (!core_) return;
    const ChannelSet wanted = channels_of(target);
    if (!(would_be_overwritten() && target[0].storage == Access::output) &&
        has_shifts(target, wanted, working_) &&
        (!working_.any() || (keeps_chroma_apart(after_, wanted) && !packs_chroma_with_luma(target)))) {
      return;
    }
    const int storage = free_scratch();
    std::vector<Op> rest = std::exchange(after_, {});
    emit_core(float_planes(storage, slice(rest, wanted).needs, working_));
    before_ = std::move(rest);
  }

  void write(const Accesses& target) {
    finish_core_unless_it_reaches(target);
    if (core_) return emit_core(target);
    const ChannelSet wanted = channels_of(target);
    const Shifts shifts = shifts_of(target);
    const Slice work = slice(before_, wanted);
    const bool apart = shifts.any() && !packs_chroma_with_luma(target) &&
                       keeps_chroma_apart(before_, wanted) && has_shifts(source_, work.needs, shifts) &&
                       (shifts == working_ || std::ranges::none_of(work.ops, reads_chroma_sources));
    emit(target, apart, [&](ChannelSet channels, bool on_chroma_grid) {
      return per_pixel_sweep(before_, target, channels, on_chroma_grid);
    });
  }

  [[nodiscard]] Sweep per_pixel_sweep(const std::vector<Op>& ops, const Accesses& target, ChannelSet wanted,
                                      bool on_chroma_grid) const {
    const Shifts shifts = on_chroma_grid ? shifts_of(target) : Shifts();
    Slice work = slice(ops, wanted);
    Sweep sweep;
    sweep.size = sizes_[0].halved(shifts.x, shifts.y);
    sweep.lattice = lattice_of(plan_.request, shifts);
    sweep.loads = select(source_, work.needs, on_chroma_grid);
    sweep.before = on_grid(std::move(work.ops), on_chroma_grid);
    sweep.stores = select(target, wanted, on_chroma_grid);
    return sweep;
  }

  void emit_core(const Accesses& target) {
    emit(target, working_.any(), [&](ChannelSet channels, bool on_chroma_grid) {
      Slice after = slice(after_, channels);
      if (after.needs == 0) return per_pixel_sweep(after_, target, channels, on_chroma_grid);
      Sweep sweep = per_pixel_sweep(before_, target, after.needs, on_chroma_grid);
      sweep.size = sizes_[on_chroma_grid ? 1 : 0];
      sweep.core = core_->cores[on_chroma_grid ? 1 : 0];
      sweep.second = core_->seconds[on_chroma_grid ? 1 : 0];
      sweep.core_label = core_->label;
      sweep.core_channels = after.needs;
      sweep.after = on_grid(std::move(after.ops), on_chroma_grid);
      sweep.stores = select(target, channels, on_chroma_grid);
      return sweep;
    });
  }

  void emit(const Accesses& target, bool chroma_apart, const std::function<Sweep(ChannelSet, bool)>& sweep) {
    const ChannelSet chroma = chroma_apart ? channels_of(target) & chroma_channels : 0;
    const ChannelSet others = channels_of(target) & ~chroma;
    Pass pass;
    if (others != 0) pass.sweeps.push_back(sweep(others, false));
    if (chroma != 0) pass.sweeps.push_back(sweep(chroma, true));
    if (!pass.sweeps.empty()) plan_.passes.push_back(std::move(pass));
    start_from(target);
  }

  void start_from(const Accesses& source) {
    source_ = source;
    smooth_towards(*plan_.request.output.format, source_);
    before_.clear();
    core_.reset();
    after_.clear();
  }

  Plan plan_;
  Shifts working_;
  std::vector<Hold> holds_;
  std::vector<int> scratch_;
  std::size_t step_ = 0;
  ChannelSet live_ = 0;
  int snapshot_ = -1;

  // What is held back: the picture so far is after_(core_(before_(source_))), at sizes_.
  Accesses source_;
  std::vector<Op> before_;
  std::optional<SeparableStep> core_;
  std::vector<Op> after_;
  std::array<Size, 2> sizes_;
};

void check(std::span<const FilterSpec> filters, const PlanRequest& request) {
  check_image_type(request.input);
  check_image_type(request.output);
  const PictureFacts facts = facts_after(filters, request.input_facts());
  if (facts.width != request.output.width || facts.height != request.output.height) {
    throw Error(fmt::format("the output is {}x{}, but the filters give {}x{}", request.output.width,
                            request.output.height, facts.width, facts.height));
  }
  if (request.in_place && request.input != request.output) {
    throw Error("filtering in place needs the same image type for input and output");
  }
}

}  // namespace

Plan make_plan(std::span<const FilterSpec> filters, const PlanRequest& request) {
  check(filters, request);
  return Planner(request, lower_chain(filters, request)).take();
}

}  // namespace framefuse
