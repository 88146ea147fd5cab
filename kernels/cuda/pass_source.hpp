#pragma once

#include "kernels/plan/plan.hpp"

namespace framefuse {

/// The CUDA source of one pass, and what goes into its arguments. No size or value is in the text.
struct PassSource {
  std::string text;  ///< Defines the kernel `pass`.
  std::vector<const UserKernel*> kernels;
  std::vector<float> values;
  std::vector<int> tables;  ///< Storages.
  std::vector<const SourceRef*> sources;
  std::vector<const KernelCall*> calls;  ///< Those with pictures, which follow one another in this order.
};

PassSource write_pass(const Pass& pass);

}  // namespace framefuse
