// Sweeps whose operations have a form in fixed point, which is good to a tenth of an 8-bit code.
#pragma once

#include "kernels/cpu/sweep_runner.hpp"

namespace framefuse {

/// How a sweep makes one of its planes.
struct FixedPlane {
  int channel;
  const Op* op;
  OpRoutine routine;
  Affine of_code;  ///< Gives the value that is stored.
};

/// Empty unless every plane is one such operation on 8-bit sources, then scalings.
std::vector<FixedPlane> fixed_planes_of(const Sweep& sweep, const Routines& routines);

/// For such a sweep that stores its sources' codes, or values in fixed point. Empty for any other.
SweepRunners make_fixed_runners(const Sweep& sweep, const RunnerSetting& setting);

}  // namespace framefuse
