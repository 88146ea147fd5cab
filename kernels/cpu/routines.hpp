#pragma once

#include <array>
#include <cstdint>
#include <string_view>

#include "kernels/portable/arguments.hpp"

namespace framefuse {

/// The floats that a loop takes at most in one step.
inline constexpr int widest_step = 64;
/// Rows of a workspace are readable and writable for this many floats past their count.
inline constexpr int row_padding = 2 * widest_step;
/// The rows that a separable filter makes at once.
inline constexpr int row_group = 4;

struct Affine {
  float factor = 1;
  float offset = 0;

  bool operator==(const Affine&) const = default;
};

/// A value is `then` of sample * `unit`.
struct Decoding {
  int bytes = 0;
  float unit = 1;
  Affine then;
};

/// Of the interleaved channels of one plane. A sample is the code nearest to `maximum` times `first` of the
/// value.
struct Encoding {
  int bytes = 0;
  int interleaved = 1;
  int shift = 0;
  float maximum = 1;
  std::array<Affine, 4> first{};
};

/// Three rows of three factors and an offset.
using ColourMix = std::array<float, 12>;

/// Weighted sums of rows.
struct RowSums {
  const char* const* rows = nullptr;
  int inputs = 0;
  int bytes = 4;
  int outputs = 1;                 ///< 1 or `row_group`.
  const float* weights = nullptr;  ///< For each input, one for each output.
  Affine then{};
  bool adds = false;  ///< To what the outputs hold, whose count is then a multiple of `widest_step`.
  int coming = 0;     ///< The rows after the last that will be wanted next, `row_stride` apart.
  long long row_stride = 0;
};

/// A resampling along rows, in blocks of `Routines::lanes` outputs. A block reads from its entry of `firsts`
/// on, and has a vector of weights for each of `span` steps.
struct Blocks {
  const int* firsts = nullptr;
  const float* weights = nullptr;
  int span = 0;
  /// Null where step i weighs input i for the whole block. Else it weighs, for each output, the input that
  /// lies i past that output's entry here; `run` steps stay within two vectors.
  const int* picks = nullptr;
  int run = 0;
  int origin = 0;  ///< The input that rows start with.
};

inline constexpr int widest_window = 16;
inline constexpr int widest_byte_reach = 3;

/// The rows of a source around a strip as floats, with the edges repeated. Each starts at the strip's first
/// column.
struct Window {
  std::array<const float*, 2 * widest_window + 1> rows;
};

/// A curve from 0 to 1 as polynomials of equal width, each over 0 to 1.
struct Pieces {
  static constexpr int count = 32;
  static constexpr int degree = 5;

  std::array<std::array<float, count>, degree + 1> coefficients{};
  Affine first;
  bool of_fourth_root = false;
};

/// How far the next row of the same samples is, which a loop asks the caches for.
struct Ahead {
  long long from = 0;
  long long to = 0;
};

/// In fixed point, a code has this many bits after the point.
inline constexpr int fixed_bits = 5;
/// Added to a stored value in fixed point, which may be below 0.
inline constexpr int fixed_bias = 1 << 13;
inline constexpr int max_fixed_sources = 4;
inline constexpr int max_fixed_values = 2;

/// Rows of a plane that follow from planes of 8-bit codes of its size, which is at least `widest_step` wide.
struct FixedRows {
  std::array<Source::Samples, max_fixed_sources> samples{};
  std::array<float, max_fixed_values> values{};
  FrameInfo frame;
  View to;  ///< Of 8-bit codes, or of 16-bit values in fixed point.
  int top = 0;
  int bottom = 0;
};

/// One of the filters' operations.
struct OpRoutine {
  /// `windows` has one for each source.
  using OnFloats = void (*)(float* first, float* second, float* third, float* fourth, const Strip& strip,
                            const Arguments& arguments, const Window* windows);
  /// Columns `begin` to `end`, which are at least `widest_step`, from the rows and columns within `reach`.
  using OnBytes = void (*)(const std::uint8_t* const* rows, int begin, int end, std::uint8_t* out,
                           Ahead ahead);

  OnFloats on_floats = nullptr;
  OnBytes on_bytes = nullptr;  ///< Where it only picks one of its source's samples by their order.
  /// Where it only weighs and orders its sources' samples of one column.
  void (*on_fixed)(const FixedRows& rows) = nullptr;
  int reach = -1;          ///< Of its windows; -1 where it takes none.
  bool placeless = false;  ///< Its result depends on neither the place nor sources.
};

using ByteTable = std::array<std::uint8_t, 256>;

/// The vectorised loops over rows, in the versions for one instruction set. None touches a byte of a picture
/// outside the samples that it is given.
struct Routines {
  std::int64_t target;  ///< Highway's number for it.
  const char* name;
  int lanes;
  bool picks_from_pairs;  ///< Whether `Blocks::picks` and `follow_pieces` may be used.

  /// Reads `count` samples, `stride` bytes apart.
  void (*load)(const char* samples, long long stride, const Decoding& decoding, int count, float* row,
               long long ahead);
  /// Writes `count` groups of samples, one from each of `rows`.
  void (*store)(const float* const* rows, const Encoding& encoding, int count, char* samples,
                long long ahead);
  /// out = a[0] b[0] a[1] b[1] ...
  void (*zip)(const float* a, const float* b, int count, float* out);
  /// `count` sums of neighbouring pairs of `a` and of `b`, times a quarter.
  void (*average_pairs)(const float* a, const float* b, int count, float* out);
  /// `out` may be `a` or `b`.
  void (*blend)(const float* a, const float* b, float share_of_b, int count, float* out);
  void (*scale)(float* row, Affine affine, int count);
  /// Outputs may be inputs.
  void (*mix)(const float* const* inputs, const ColourMix& mix, int count, float* const* outputs);
  /// Mixes each strip's first channel with `halves`, two rows whose samples cover two columns.
  void (*mix_from_halves)(const float* const* halves, const ColourMix& mix, const Strip* strips, int rows);
  /// The reverse: the strips keep the first result, and `halves` get the means of the others.
  void (*mix_to_halves)(const Strip* strips, int rows, const ColourMix& mix, float* const* halves);
  void (*follow_pieces)(const Pieces& pieces, int count, float* row);
  /// The nearest of the steps 0 to `last` that divide the range 0 to 1. Returns their sum.
  int (*to_steps)(const float* row, float last, int count, int* steps);

  /// `count` is at least `widest_step`.
  void (*sum_rows)(const RowSums& sums, int count, float* const* outputs);
  /// `weights` run from the centre outwards.
  void (*convolve)(const float* row, const float* weights, int radius, int count, float* out);
  /// Of `row_group` rows.
  void (*resample)(const float* const* rows, const Blocks& blocks, int count, float* const* outputs);

  /// These two may work in place.
  void (*copy_bytes)(const std::uint8_t* from, int count, std::uint8_t* to, Ahead ahead);
  void (*map_bytes)(const ByteTable& table, const std::uint8_t* from, int count, std::uint8_t* to,
                    Ahead ahead);
  void (*fill_bytes)(std::uint8_t value, int count, std::uint8_t* to, long long ahead);
  /// Reads backwards from `from`.
  void (*mirror_bytes)(const std::uint8_t* from, int count, std::uint8_t* to, Ahead ahead);
  /// All of `to`, from a view with any strides: fastest where its rows are one byte apart.
  void (*transpose_bytes)(const View& from, const View& to);

  /// With no function for an unknown name.
  OpRoutine (*find_op)(std::string_view name);
};

/// For the best instruction set that the processor has.
const Routines& best_routines();

}  // namespace framefuse
