// What the host and a pass's kernel agree on. NVRTC reads this too: no standard headers.
#pragma once

#include "kernels/portable/arguments.hpp"

namespace framefuse {

inline constexpr int block_threads = 256;

// A convolution's block makes one tile. Its shared rows hold the widest border on both sides, and
// four floats more, so that rows start in different banks.
inline constexpr int tile_width = 128;
inline constexpr int tile_height = 32;
inline constexpr int tile_pitch = tile_width + 2 * max_convolution_radius + 4;

struct SweepArguments {
  View loads[4];
  View stores[4];
  int width = 0;
  int height = 0;
  Lattice lattice;
  int block_columns = 0;
  int block_rows = 0;
  bool loads_aligned = false;  ///< Every row starts on a multiple of 16 bytes.
  bool stores_aligned = false;

  int radius_x = 0;
  int radius_y = 0;
  float weights_x[max_convolution_radius + 1] = {};
  float weights_y[max_convolution_radius + 1] = {};

  int taps = 0;
  const int* first = nullptr;
  const float* weights = nullptr;

  int bins = 0;
  int tiles_across = 1;
  unsigned* counts = nullptr;
  float* table = nullptr;
};

/// A kernel's one parameter. Its own source declares only as many values as it uses, hence they are last.
template <int Values>
struct PassArguments {
  FrameInfo frame;
  SweepArguments sweeps[2];
  const float* tables[max_pass_tables] = {};
  Picture pictures[max_pass_pictures];
  Source::Samples sources[max_pass_sources];
  float values[Values] = {};
};

/// Larger histograms are counted in global memory.
inline constexpr int max_shared_bins = 4096;

}  // namespace framefuse
