// How a pass's pixels are dealt to threads. All of it is compiled in, so none of it follows a size or a
// value.
#pragma once

#include "kernels/plan/plan.hpp"

namespace framefuse {

int block_threads(const Pass& pass);

/// The pixels that a thread loads at a time, and how many threads lie side by side.
struct PatchShape {
  int columns = 1;
  int rows = 1;
  int threads_across = 32;
};

PatchShape patch_shape(const Sweep& sweep);

/// Whether pixels outside the grid reach the result: as a core's border, or in a chroma average.
bool clamps_sites(const Sweep& sweep);

/// Whether each channel that is stored follows from one byte, so that a block can run the
/// operations on the 256 codes instead of on its pixels.
bool maps_bytes(const Sweep& sweep);

/// Whether a histogram's bin follows from one byte, so that a block can count the codes and sort those.
bool counts_codes(const Sweep& sweep);

/// Whether the sources of `op`, which is in `sweep`, are loaded into registers like a patch.
bool has_windows(const Sweep& sweep, const Op& op);

}  // namespace framefuse
