#pragma once

#include <cstdint>
#include <string_view>

#include "kernels/portable/arguments.hpp"

namespace framefuse {

/// Float rows are readable and writable for this many entries past their count.
inline constexpr int row_padding = 80;
/// The outputs that one block of a banded matrix gives.
inline constexpr int band_outputs = 16;

/// The vectorised loops over rows, in the versions for one instruction set.
struct Routines {
  std::int64_t target;  ///< Highway's number for it.
  const char* name;

  /// Reads `count` samples, `stride` bytes apart, and no byte past the last.
  void (*load)(const char* samples, long long stride, const Layout& layout, int count, float* row);
  /// Writes `count` groups of `interleaved` samples, one from each of `rows`.
  void (*store)(const float* const* rows, int interleaved, const Layout& layout, int count, char* samples);
  /// out = a[0] b[0] a[1] b[1] ...
  void (*zip)(const float* a, const float* b, int count, float* out);
  /// `count` sums of neighbouring pairs of `a` and of `b`, times a quarter.
  void (*average_pairs)(const float* a, const float* b, int count, float* out);
  /// `out` may be one of `rows`.
  void (*weighted_sum)(const float* const* rows, const float* weights, int taps, int count, float* out);
  /// For each block, `band_outputs` sums over `span` inputs from `firsts[block]` on.
  void (*banded_sum)(const float* row, const int* firsts, const float* weights, int span, int blocks,
                     float* out);
  void (*scale)(float* row, float factor, float offset, int count);
  /// `matrix` is three rows of three factors and an offset. Outputs may be inputs.
  void (*mix)(const float* const* inputs, const float* matrix, int count, float* const* outputs);
  /// The nearest of the steps 0 to `last` that divide the range 0 to 1.
  void (*to_steps)(const float* row, float last, int count, int* steps);
  /// Null for an unknown name.
  StripFunction (*find_op)(std::string_view name);
};

/// For the best instruction set that the processor has.
const Routines& best_routines();

}  // namespace framefuse
