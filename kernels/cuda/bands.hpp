#pragma once

#include "kernels/cuda/launch.hpp"
#include "kernels/plan/plan.hpp"

namespace framefuse {

/// What a Bands points to, on the host.
struct BandTables {
  std::vector<Bands::Group> groups;
  std::vector<float> weights;
  Bands bands;  ///< Without its pointers.
};

/// Of the sweep's resampling along one axis; where it has none, they change nothing. Their length is a
/// multiple of `taps_at_once`.
BandTables make_bands(const Sweep& sweep, bool vertical, int taps_at_once);

/// How many groups of columns a warp should make, if each lane loads `columns` of the input at a time.
int groups_per_warp(const BandTables& across, int columns);

}  // namespace framefuse
