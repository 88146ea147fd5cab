#pragma once

#include "kernels/cpu/routines.hpp"
#include "kernels/plan/plan.hpp"

namespace framefuse {

/// Where a sweep in fixed point leaves floats for later passes and the output has 8 bits, this keeps its own
/// values instead, and has their readers do the scaling.
void narrow_scratch(std::vector<Pass>& passes, const Plan& plan, const Routines& routines);

}  // namespace framefuse
