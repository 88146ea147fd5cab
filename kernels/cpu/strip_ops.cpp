#include "kernels/cpu/strip_ops.hpp"

#include <algorithm>

#include "framefuse/error.hpp"
#include "kernels/cpu/pieces.hpp"

namespace framefuse {
namespace {

/// Of the first of `ops`.
std::optional<Pieces> pieces_for(std::span<const Op> ops, Tables tables, const RunnerSetting& setting) {
  const Op& op = ops.front();
  const std::optional<TableCurve> curve = as_curve(op);
  if (!curve || tables == Tables::exactly || !setting.routines.picks_from_pairs) return std::nullopt;
  const bool is_final =
      tables == Tables::before_bytes && std::ranges::all_of(ops.subspan(1), [&](const Op& later) {
        return is_matrix(later) || is_dither(later) || (as_curve(later) && later.reads != op.reads);
      });
  // In linear light, the lesser error is half a code at black, where an encoding is steepest.
  const auto& contents = setting.plan.storages[op.table].contents;
  return contents ? fit_pieces(*curve, *contents, is_final ? 0.03 / 255 : 3e-7) : std::nullopt;
}

bool are_same(const Source::Samples& a, const Source::Samples& b) {
  const auto parts = [](const Source::Samples& s) {
    return std::tie(s.view.data, s.view.column_stride, s.view.row_stride, s.view.width, s.view.height,
                    s.scale, s.offset);
  };
  return parts(a) == parts(b);
}

}  // namespace

Tables tables_before(const Accesses& stores, const Plan& plan) {
  if (plan.request.output.format->depth > 8) return Tables::exactly;
  const bool to_bytes =
      std::ranges::any_of(stores, [](const Access& store) { return store.layout.bytes == 1; });
  return to_bytes ? Tables::before_bytes : Tables::closely;
}

std::optional<ColourMix> colour_mix_of(const Matrix& matrix) {
  ColourMix mix{};
  bool mixes = false;
  for (int row = 0; row < 3; ++row) {
    mixes |= (matrix.inputs_of(row) & ~(1U << row)) != 0;
    for (int column = 0; column < 4; ++column)
      mix[4 * row + column] = static_cast<float>(matrix.rows[row][column == 3 ? 4 : column]);
  }
  return mixes ? std::optional(mix) : std::nullopt;
}

Affine affine_of(const Matrix& matrix, int channel) {
  return {static_cast<float>(matrix.rows[channel][channel]), static_cast<float>(matrix.rows[channel][4])};
}

StripOps::StripOps(std::vector<Op> ops, Tables tables, const RunnerSetting& setting, Workspace::Needs& needs)
    : routines_(&setting.routines), calls_(ops.size()) {
  for (std::size_t index = 0; index < ops.size(); ++index) {
    Call& call = calls_[index];
    call.pieces = pieces_for(std::span(ops).subspan(index), tables, setting);
    const Op& op = call.op = std::move(ops[index]);
    if (const auto* matrix = std::get_if<Matrix>(&op.code)) {
      call.mix = colour_mix_of(*matrix);
    } else if (const auto* kernel = std::get_if<KernelCall>(&op.code)) {
      call.kernel = setting.libraries.at(kernel->kernel.get())->function();
      call.pictures.resize(kernel->pictures.size());
    } else {
      const auto& arithmetic = std::get<Arithmetic>(op.code);
      call.routine = routines_->find_op(arithmetic.name);
      if (call.routine.on_floats == nullptr)
        throw Error(arithmetic.name + " is missing from its filter's Ops");
      call.channel = arithmetic.channel;
      call.samples.resize(op.sources.size());
      call.twins.resize(op.sources.size());
      for (const SourceRef& source : op.sources) {
        call.sources.push_back(source_of(source));
        if (call.routine.reach >= 0) call.windows.emplace_back(source, call.routine.reach, *routines_, needs);
      }
    }
  }
}

bool StripOps::is_placeless() const {
  return std::ranges::all_of(calls_,
                             [](const Call& call) { return is_matrix(call.op) || call.routine.placeless; });
}

int StripOps::reach() const {
  int reach = 0;
  for (const Call& call : calls_) reach = std::max(reach, call.routine.reach);
  return reach;
}

void StripOps::bind(const Bindings& bindings) {
  for (Call& call : calls_) {
    call.table = bindings.storage<float>(call.op.table);
    call.frame = bindings.frame;
    for (std::size_t index = 0; index < call.sources.size(); ++index) {
      call.samples[index] = bindings.samples(call.op.sources[index]);
      call.sources[index].samples = &call.samples[index];
      std::size_t twin = 0;
      while (twin < index && !are_same(call.samples[twin], call.samples[index])) ++twin;
      call.twins[index] = static_cast<int>(twin);
    }
    if (const auto* kernel = std::get_if<KernelCall>(&call.op.code)) {
      bindings.bind(*kernel, call.pictures.data());
      call.frame.width = kernel->picture.width;
      call.frame.height = kernel->picture.height;
    }
  }
}

void StripOps::begin(Workspace& workspace) const {
  for (const Call& call : calls_) {
    for (const SourceWindow& window : call.windows) window.forget(workspace);
  }
}

void StripOps::apply(const Strip& strip, Workspace& workspace) const {
  for (const Call& call : calls_) {
    if (call.pieces) {
      routines_->follow_pieces(*call.pieces, strip.count, strip.channels[call.channel]);
    } else if (call.routine.on_floats != nullptr) {
      apply_routine(call, strip, workspace);
    } else if (call.kernel != nullptr) {
      Strip own = strip;
      own.frame = &call.frame;
      call.kernel(own, {call.op.values.data(), call.table, call.pictures.data()});
    } else {
      apply_matrix(call, strip, workspace);
    }
  }
}

void StripOps::apply_routine(const Call& call, const Strip& strip, Workspace& workspace) const {
  Window* windows = call.windows.empty() ? nullptr : &workspace.windows[call.windows[0].index()];
  for (int index = 0; index < std::ssize(call.windows); ++index) {
    if (call.twins[index] == index) {
      call.windows[index].move_to(strip, call.samples[index], workspace);
    } else {
      const std::ptrdiff_t top = widest_window - call.routine.reach;
      std::copy_n(&windows[call.twins[index]].rows[top], 2 * call.routine.reach + 1,
                  &windows[index].rows[top]);
    }
  }
  call.routine.on_floats(strip.channels[call.channel], strip.channels[1], strip.channels[2],
                         strip.channels[3], strip,
                         {call.op.values.data(), call.table, nullptr, call.sources.data()}, windows);
}

void StripOps::apply_matrix(const Call& call, const Strip& strip, Workspace& workspace) const {
  const Op& op = call.op;
  if (call.mix) {
    const float* inputs[3];
    float* outputs[3];
    for (int channel = 0; channel < 3; ++channel) {
      inputs[channel] = contains(op.reads, channel) ? strip.channels[channel] : workspace.zeros();
      outputs[channel] = contains(op.writes, channel) ? strip.channels[channel] : workspace.spare(0);
    }
    routines_->mix(inputs, *call.mix, strip.count, outputs);
  }
  for (int channel = call.mix ? 3 : 0; channel < 4; ++channel) {
    if (contains(op.writes, channel))
      routines_->scale(strip.channels[channel], affine_of(std::get<Matrix>(op.code), channel), strip.count);
  }
}

}  // namespace framefuse
