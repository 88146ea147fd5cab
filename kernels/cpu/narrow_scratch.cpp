#include "kernels/cpu/narrow_scratch.hpp"

#include <algorithm>
#include <utility>

#include "kernels/cpu/fixed_runner.hpp"

namespace framefuse {
namespace {

constexpr int largest_word = 65535;

/// Where one plane is read.
struct Readers {
  std::vector<std::pair<Sweep*, int>> loads;  ///< With the channel.
  std::vector<SourceRef*> sources;
  bool need_floats = false;

  [[nodiscard]] std::size_t count() const { return loads.size() + sources.size(); }
};

bool is_same_plane(const Access& access, const Access& plane) {
  return access.used() && access.storage == plane.storage && access.start == plane.start;
}

void add_readers(Sweep& sweep, const Access& plane, Readers& readers) {
  for (int channel = 0; channel < 4; ++channel) {
    if (is_same_plane(sweep.loads[channel], plane)) readers.loads.emplace_back(&sweep, channel);
  }
  for (std::vector<Op>* ops : {&sweep.before, &sweep.after}) {
    for (Op& op : *ops) {
      for (SourceRef& source : op.sources) {
        if (is_same_plane(source.access, plane)) readers.sources.push_back(&source);
      }
      const auto* kernel = std::get_if<KernelCall>(&op.code);
      readers.need_floats |=
          kernel != nullptr && std::ranges::count(kernel->pictures, plane.storage, &PictureRef::storage) > 0;
    }
  }
}

/// Until one of the `later` passes writes the plane anew.
Readers readers_of(const Access& plane, std::span<Pass> later) {
  Readers readers;
  for (Pass& pass : later) {
    const std::size_t before = readers.count();
    bool is_replaced = false;
    bool shares_storage = false;
    for (Sweep& sweep : pass.sweeps) {
      add_readers(sweep, plane, readers);
      for (const Access& store : sweep.stores) {
        is_replaced |= is_same_plane(store, plane);
        shares_storage |= store.used() && store.storage == plane.storage;
      }
    }
    // Floats written in place would overtake the narrower rows.
    readers.need_floats |= shares_storage && readers.count() > before;
    if (is_replaced) break;
  }
  return readers;
}

void narrow(Layout& layout) {
  layout.bytes = layout.step = 2;
  layout.maximum = largest_word;
}

Op scaling(int channel, double factor, double offset) {
  Matrix matrix;
  matrix.rows[channel][channel] = factor;
  matrix.rows[channel][4] = offset;
  return Op::affine("fixed point", matrix);
}

void narrow(Sweep& writer, const FixedPlane& plane, const Readers& readers) {
  const int channel = plane.channel;
  const Affine of_code = plane.of_code;
  // A value is `step` times the stored word, plus `offset`.
  const double step = 1.0 * of_code.factor / (1 << fixed_bits);
  const double offset = of_code.offset - step * fixed_bias;
  narrow(writer.stores[channel].layout);
  append(writer.before, scaling(channel, 1 / (step * largest_word), -offset / (step * largest_word)));
  for (SourceRef* source : readers.sources) {  // First, since they lie in the operations that move below.
    narrow(source->access.layout);
    source->offset += static_cast<float>(source->scale * offset);
    source->scale = static_cast<float>(source->scale * step);
  }
  for (const auto& [sweep, loaded] : readers.loads) {
    narrow(sweep->loads[loaded].layout);
    for (Op& op : std::exchange(sweep->before, {scaling(loaded, step * largest_word, offset)}))
      append(sweep->before, std::move(op));
  }
}

}  // namespace

void narrow_scratch(std::vector<Pass>& passes, const Plan& plan, const Routines& routines) {
  if (plan.request.output.format->depth > 8) return;
  for (auto pass = passes.begin(); pass != passes.end(); ++pass) {
    for (Sweep& writer : pass->sweeps) {
      for (const FixedPlane& plane : fixed_planes_of(writer, routines)) {
        const Access& store = writer.stores[plane.channel];
        if (store.storage < 0 || plan.storages[store.storage].frames > 1) continue;
        const Readers readers = readers_of(store, {pass + 1, passes.end()});
        if (!readers.need_floats) narrow(writer, plane, readers);
      }
    }
  }
}

}  // namespace framefuse
