// What the host and a pass's kernel agree on. NVRTC reads this too: no standard headers.
#pragma once

#include "kernels/portable/arguments.hpp"

namespace framefuse {

constexpr int size_of(ChannelSet set) { return set == 0 ? 0 : static_cast<int>(set & 1) + size_of(set >> 1); }

// A convolution's block makes one tile. Its shared rows hold the widest border on both sides, and
// four floats more, so that rows start in different banks.
inline constexpr int tile_threads = 256;
inline constexpr int tile_width = 128;
inline constexpr int tile_height = 32;
inline constexpr int tile_pitch = tile_width + 2 * max_convolution_radius + 4;

inline constexpr int band_outputs = 4;

/// A resampling for groups of `band_outputs`. Output k of a group is the sum over t below `length` of
/// weights[(t * kinds + kind) * band_outputs + k] * input[first + t], with the last input repeated.
struct Bands {
  struct alignas(8) Group {
    int first;
    int kind;  ///< Groups with the same weights share them.
  };

  const Group* groups = nullptr;
  const float* weights = nullptr;
  int kinds = 0;
  int length = 0;
  int inputs = 0;
};

/// Where a resampling's warp keeps a column in shared memory. The gaps spread the lanes over the banks.
constexpr int place_in_line(int column) { return column + (column >> 3); }
constexpr int line_pitch(int columns_per_lane) { return place_in_line(32 * columns_per_lane); }

/// Larger histograms are counted in slices of this many bins.
inline constexpr int max_shared_bins = 11 * 1024;

/// Additions to one address take turns, so blocks share out several copies of a tile's totals.
constexpr int copies_of_totals(int bins) { return bins > max_shared_bins ? 1 : 4; }
constexpr int pitch_of_totals(int bins) { return (bins + 31) / 32 * 32; }

/// Threads that count neighbouring patches. A block's groups lie apart, so that a small picture still
/// spreads over many blocks.
inline constexpr int counting_group = 128;

struct SweepArguments {
  View loads[4];
  View stores[4];
  int width = 0;
  int height = 0;
  Lattice lattice;
  int block_columns = 0;
  int block_rows = 0;
  int rows_ahead = 0;          ///< How far below its own patch a thread prefetches.
  bool loads_aligned = false;  ///< Every row starts on a multiple of 16 bytes.
  bool stores_aligned = false;

  int radius_x = 0;
  int radius_y = 0;
  float weights_x[max_convolution_radius + 1] = {};
  float weights_y[max_convolution_radius + 1] = {};

  Bands across;
  Bands down;
  int groups_per_warp = 0;

  int tiles_across = 1;
  unsigned* totals = nullptr;  ///< Zero between frames.
  float* table = nullptr;
};

/// One of a kernel's parameters. Its source declares only as many items as it uses, as a launch copies them
/// all.
template <class Item, int Count>
struct Items {
  Item at[Count > 0 ? Count : 1];
};

/// A kernel's parameters, in their order.
struct PassArguments {
  const FrameInfo& frame;
  const SweepArguments* sweeps;
  const float* const* tables;
  const Picture* pictures;
  const Source::Samples* sources;
  const float* values;
};

}  // namespace framefuse
