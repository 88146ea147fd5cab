#pragma once

#include "kernels/plan/plan.hpp"

namespace framefuse {

/// The plan's passes. Where the last only copies chroma from scratch, as after `sharpen`, the pass before it
/// stores that chroma in the output instead, which saves a third of their traffic.
std::vector<Pass> with_early_chroma(const Plan& plan);

}  // namespace framefuse
