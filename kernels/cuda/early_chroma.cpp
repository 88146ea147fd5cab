#include "kernels/cuda/early_chroma.hpp"

#include <algorithm>

#include "kernels/plan/accesses.hpp"

namespace framefuse {
namespace {

bool is_stored_by(const Sweep& maker, const Access& access, int channel) {
  return access.used() && maker.stores[channel].used() && access.storage == maker.stores[channel].storage;
}

/// What `copy` does to the chroma that `maker` stores, if that is only a matrix.
std::optional<Matrix> matrix_of(const Sweep& copy, const Sweep& maker) {
  if (channels_of(copy.loads) != 0 || channels_of(copy.stores) != chroma_channels) return std::nullopt;
  Matrix whole;
  for (const Op& op : copy.before) {
    if (const auto* matrix = std::get_if<Matrix>(&op.code)) {
      whole = whole.then(*matrix);
      continue;
    }
    const auto* arithmetic = std::get_if<Arithmetic>(&op.code);
    if (arithmetic == nullptr || arithmetic->name != "common::Restore") return std::nullopt;
    const SourceRef& source = op.sources[0];
    if (!is_stored_by(maker, source.access, source.channel) || !source.access.reframings.empty())
      return std::nullopt;
    Matrix::Row& row = whole.rows[arithmetic->channel] = {0, 0, 0, 0, source.offset};
    row[source.channel] = source.scale;
  }
  return whole;
}

bool reads_chroma_of(const Sweep& maker, const Sweep& reader) {
  const auto is_chroma = [&](const Access& access, int channel) {
    return contains(chroma_channels, channel) && is_stored_by(maker, access, channel);
  };
  const auto reads = [&](const Op& op) {
    return std::holds_alternative<KernelCall>(op.code) ||
           std::ranges::any_of(
               op.sources, [&](const SourceRef& source) { return is_chroma(source.access, source.channel); });
  };
  return is_chroma(reader.loads[1], 1) || is_chroma(reader.loads[2], 2) ||
         std::ranges::any_of(reader.before, reads) || std::ranges::any_of(reader.after, reads);
}

}  // namespace

std::vector<Pass> with_early_chroma(const Plan& plan) {
  std::vector<Pass> passes = plan.passes;
  if (passes.size() < 2 || passes.back().sweeps.size() != 2 || plan.request.in_place) return passes;
  std::vector<Sweep>& last = passes.back().sweeps;
  Sweep& maker = passes[passes.size() - 2].sweeps.back();
  const auto has_core = [](const Sweep& sweep) {
    return !std::holds_alternative<std::monostate>(sweep.core);
  };
  if (has_core(maker) || has_core(last[1]) || reads_chroma_of(maker, last[0]) ||
      (channels_of(maker.stores) & chroma_channels) != chroma_channels) {
    return passes;
  }
  const std::optional<Matrix> matrix = matrix_of(last[1], maker);
  const bool later_frames_read_it = plan.storages[maker.stores[1].storage].frames > 1;
  if (!matrix || later_frames_read_it) return passes;
  append(maker.before, Op::affine("pack", *matrix));
  for (const int channel : {1, 2}) {
    const Layout grid = maker.stores[channel].layout;
    Layout& layout = (maker.stores[channel] = last[1].stores[channel]).layout;
    layout.shift_x = grid.shift_x;
    layout.shift_y = grid.shift_y;
  }
  last.pop_back();
  return passes;
}

}  // namespace framefuse
