#include "kernels/cpu/narrow_history.hpp"

#include <algorithm>

namespace framefuse {
namespace {

bool any_in(const Accesses& accesses, int storage) {
  return std::ranges::any_of(
      accesses, [&](const Access& access) { return access.used() && access.storage == storage; });
}

/// The matrix of a sweep that only scales each channel of integers.
const Matrix* scaling_of(const Sweep& sweep) {
  const bool is_single = std::holds_alternative<std::monostate>(sweep.core) && sweep.before.size() == 1;
  const Matrix* matrix = is_single ? std::get_if<Matrix>(&sweep.before[0].code) : nullptr;
  for (int channel = 0; matrix != nullptr && channel < 4; ++channel) {
    const Layout& from = sweep.loads[channel].layout;
    const Layout& to = sweep.stores[channel].layout;
    if (to.bytes != 0 &&
        (matrix->inputs_of(channel) != 1U << channel || from.bytes == 4 || from.shift_x != to.shift_x ||
         from.shift_y != to.shift_y || from.smooth_x || from.smooth_y)) {
      return nullptr;
    }
  }
  return matrix;
}

void narrow(Layout& layout, const Layout& like) {
  layout.bytes = layout.step = like.bytes;
  layout.maximum = like.maximum;
}

void narrow(Sweep& writer, int storage, const std::vector<Sweep*>& sweeps) {
  const Matrix matrix = *scaling_of(writer);
  writer.before.clear();
  for (int channel = 0; channel < 4; ++channel) {
    if (writer.stores[channel].used()) narrow(writer.stores[channel].layout, writer.loads[channel].layout);
  }
  const auto rescale = [&](SourceRef& source) {
    if (!source.access.used() || source.access.storage != storage || !writer.stores[source.channel].used())
      return;
    const Matrix::Row& row = matrix.rows[source.channel];
    narrow(source.access.layout, writer.loads[source.channel].layout);
    source.offset += static_cast<float>(source.scale * row[4]);
    source.scale = static_cast<float>(source.scale * row[source.channel] / source.access.layout.maximum);
  };
  for (Sweep* sweep : sweeps) {
    for (std::vector<Op>* ops : {&sweep->before, &sweep->after}) {
      for (Op& op : *ops) std::ranges::for_each(op.sources, rescale);
    }
  }
}

}  // namespace

void narrow_histories(std::vector<Pass>& passes, std::span<const Storage> storages) {
  std::vector<Sweep*> sweeps;
  for (Pass& pass : passes) {
    for (Sweep& sweep : pass.sweeps) sweeps.push_back(&sweep);
  }
  // Only the first pass is the same in every chain that takes the history over.
  if (passes.empty()) return;
  for (Sweep& writer : passes.front().sweeps) {
    const int storage = std::ranges::max(writer.stores, {}, [](const Access& a) { return a.used(); }).storage;
    if (storage >= 0 && storages[storage].frames > 1 && scaling_of(writer) != nullptr &&
        std::ranges::none_of(sweeps, [&](const Sweep* sweep) { return any_in(sweep->loads, storage); })) {
      narrow(writer, storage, sweeps);
    }
  }
}

}  // namespace framefuse
