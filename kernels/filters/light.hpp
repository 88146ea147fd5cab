// Transfer functions and primaries, in double precision, for the tables and matrices of filters.
#pragma once

#include "kernels/picture_facts.hpp"
#include "kernels/plan/op.hpp"

namespace framefuse {

/// Linear light counts in this unit: the level in HDR of standard range's white (ITU-R BT.2408).
inline constexpr double white_nits = 203;
// HLG as its reference display shows it (ITU-R BT.2100).
inline constexpr double hlg_peak_nits = 1000;
inline constexpr double hlg_gamma = 1.2;

/// The light that a display gives for a signal from 0 to 1; for HLG, the scene's light from 0 to 1.
/// Transfers with no name of their own are shown as BT.709 is: by BT.1886.
double to_linear(Transfer transfer, double signal);
double from_linear(Transfer transfer, double light);

inline bool is_hdr(Transfer transfer) { return transfer == Transfer::pq || transfer == Transfer::hlg; }

/// Between linear RGBs. Throws ConfigError for primaries with no name in Primaries.
Matrix change_primaries(Primaries from, Primaries to);

/// The linear BT.709 colour of a black body of 2000 to 15000 K, with a luminance of 1.
std::array<double, 3> black_body(double kelvin);

}  // namespace framefuse
