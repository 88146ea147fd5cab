#include "kernels/cpu/fixed_runner.hpp"

#include <cmath>

#include "kernels/cpu/strip_ops.hpp"

namespace framefuse {
namespace {

bool is_plain(const Layout& layout) {
  return layout.step == layout.bytes && layout.shift + layout.shift_x + layout.shift_y == 0 &&
         !layout.strided && !layout.mirrored;
}

bool fits_fixed_point(const Op& op, Size size) {
  const auto fits = [&, first = op.sources.data()](const SourceRef& source) {
    const Access& access = source.access;
    return access.layout.bytes == 1 && is_plain(access.layout) && access.storage >= 0 &&
           access.reframings.empty() && access.size.width == size.width && source.scale == first->scale &&
           source.offset == first->offset;
  };
  return size.width >= widest_step && op.sources.size() <= max_fixed_sources &&
         op.values.size() <= max_fixed_values && std::ranges::all_of(op.sources, fits);
}

bool is_stored_unchanged(const FixedPlane& plane, const Access& store) {
  const Layout& layout = store.layout;
  // Only the back end's own memory is sure to be aligned.
  if (layout.bytes != 1 && (layout.bytes != 2 || store.storage < 0)) return false;
  return std::ranges::all_of(std::array{0, 255}, [&](int code) {
    const double stored = (1.0 * plane.of_code.factor * code + plane.of_code.offset) * layout.maximum;
    const double wanted = layout.bytes == 1 ? code : (code << fixed_bits) + fixed_bias;
    return std::abs(stored - wanted) < 0.01;
  });
}

class FixedRunner : public SweepRunner {
 public:
  FixedRunner(const Sweep& sweep, const FixedPlane& plane, int threads)
      : plane_(plane),
        store_(sweep.stores[plane.channel]),
        tiling_({0, 0, sweep.size}, max_image_side, 2, 1, threads) {
    std::ranges::copy(plane.op->values, rows_.values.begin());
  }

  [[nodiscard]] int jobs() const override { return tiling_.count(); }

  void bind(const Bindings& bindings, Workspace& /*workspace*/) override {
    std::ranges::transform(plane_.op->sources, rows_.samples.begin(),
                           [&](const SourceRef& source) { return bindings.samples(source); });
    rows_.frame = bindings.frame;
    rows_.to = bindings.view(store_, plane_.channel);
  }

  void run(int job, Workspace& /*workspace*/) const override {
    const Rectangle band = tiling_.tile(job);
    FixedRows rows = rows_;
    rows.top = band.y;
    rows.bottom = std::min(band.y + band.size.height, rows.to.height);
    plane_.routine.on_fixed(rows);
  }

 private:
  FixedPlane plane_;
  const Access& store_;
  Tiling tiling_;
  FixedRows rows_;
};

}  // namespace

std::vector<FixedPlane> fixed_planes_of(const Sweep& sweep, const Routines& routines) {
  if (!std::holds_alternative<std::monostate>(sweep.core)) return {};
  std::array<std::optional<FixedPlane>, 4> channels;
  for (const Op& op : sweep.before) {
    if (const auto* arithmetic = std::get_if<Arithmetic>(&op.code)) {
      const OpRoutine routine = routines.find_op(arithmetic->name);
      if (routine.on_fixed == nullptr || !fits_fixed_point(op, sweep.size)) return {};
      channels[arithmetic->channel] = {
          arithmetic->channel, &op, routine, {op.sources[0].scale, op.sources[0].offset}};
      continue;
    }
    const auto* matrix = std::get_if<Matrix>(&op.code);
    if (matrix == nullptr || colour_mix_of(*matrix)) return {};
    for (std::optional<FixedPlane>& plane : channels) {
      if (!plane) continue;
      const auto [factor, offset] = affine_of(*matrix, plane->channel);
      plane->of_code = {plane->of_code.factor * factor, plane->of_code.offset * factor + offset};
    }
  }
  std::vector<FixedPlane> planes;
  for (int channel = 0; channel < 4; ++channel) {
    const std::optional<FixedPlane>& plane = channels[channel];
    if (!sweep.stores[channel].used()) continue;
    if (!plane || plane->of_code.factor == 0 || !is_plain(sweep.stores[channel].layout)) return {};
    planes.push_back(*plane);
  }
  return planes;
}

SweepRunners make_fixed_runners(const Sweep& sweep, const RunnerSetting& setting) {
  SweepRunners runners;
  for (const FixedPlane& plane : fixed_planes_of(sweep, setting.routines)) {
    if (!is_stored_unchanged(plane, sweep.stores[plane.channel])) return {};
    runners.push_back(std::make_unique<FixedRunner>(sweep, plane, setting.threads));
  }
  return runners;
}

}  // namespace framefuse
