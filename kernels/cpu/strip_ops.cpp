#include "kernels/cpu/strip_ops.hpp"

#include "framefuse/error.hpp"

namespace framefuse {

StripOps::StripOps(const std::vector<Op>& ops, const Routines& routines, const KernelLibraries& libraries)
    : routines_(&routines) {
  for (const Op& op : ops) {
    Call& call = calls_.emplace_back();
    call.op = &op;
    if (const auto* matrix = std::get_if<Matrix>(&op.code)) {
      for (int row = 0; row < 3; ++row) {
        call.mixes_colour |= (matrix->inputs_of(row) & ~(1U << row)) != 0;
        for (int column = 0; column < 4; ++column) {
          call.colour_matrix[4 * row + column] =
              static_cast<float>(matrix->rows[row][column == 3 ? 4 : column]);
        }
      }
    } else if (const auto* kernel = std::get_if<KernelCall>(&op.code)) {
      call.function = libraries.at(kernel->kernel.get())->function();
      call.pictures.resize(kernel->pictures.size());
    } else {
      call.channel = std::get<Arithmetic>(op.code).channel;
      call.samples.resize(op.sources.size());
      for (const SourceRef& source : op.sources) call.sources.push_back(source_of(source));
      call.function = routines.find_op(std::get<Arithmetic>(op.code).name);
      if (call.function == nullptr)
        throw Error(std::get<Arithmetic>(op.code).name + " is missing from its filter's Ops");
    }
  }
}

void StripOps::bind(const Bindings& bindings) {
  for (Call& call : calls_) {
    call.arguments = {call.op->values.data(), bindings.storage<float>(call.op->table), call.pictures.data(),
                      call.sources.data()};
    call.frame = bindings.frame;
    for (std::size_t index = 0; index < call.sources.size(); ++index) {
      call.samples[index] = bindings.samples(call.op->sources[index]);
      call.sources[index].samples = &call.samples[index];
    }
    if (const auto* kernel = std::get_if<KernelCall>(&call.op->code)) {
      bindings.bind(*kernel, call.pictures.data());
      call.frame.width = kernel->picture.width;
      call.frame.height = kernel->picture.height;
    }
  }
}

void StripOps::apply(const Strip& strip, const float* zeros, float* spare) const {
  for (const Call& call : calls_) {
    if (call.function != nullptr) {
      Strip own = strip;
      own.channels[0] = strip.channels[call.channel];
      own.frame = &call.frame;
      call.function(own, call.arguments);
    } else {
      apply_matrix(call, strip, zeros, spare);
    }
  }
}

void StripOps::apply_matrix(const Call& call, const Strip& strip, const float* zeros, float* spare) const {
  const Op& op = *call.op;
  if (call.mixes_colour) {
    const float* inputs[3];
    float* outputs[3];
    for (int channel = 0; channel < 3; ++channel) {
      inputs[channel] = contains(op.reads, channel) ? strip.channels[channel] : zeros;
      outputs[channel] = contains(op.writes, channel) ? strip.channels[channel] : spare;
    }
    routines_->mix(inputs, call.colour_matrix.data(), strip.count, outputs);
  }
  for (int channel = call.mixes_colour ? 3 : 0; channel < 4; ++channel) {
    if (!contains(op.writes, channel)) continue;
    const Matrix::Row& row = std::get<Matrix>(op.code).rows[channel];
    routines_->scale(strip.channels[channel], static_cast<float>(row[channel]), static_cast<float>(row[4]),
                     strip.count);
  }
}

}  // namespace framefuse
