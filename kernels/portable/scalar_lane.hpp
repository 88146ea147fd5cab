// The vocabulary of filters' arithmetic on one float: the GPU's lane. cpu/vector_lane.hpp is its twin.
#pragma once

#include "kernels/portable/arguments.hpp"

#ifndef __CUDACC_RTC__
#include <bit>
#include <cmath>
#endif

#ifdef __CUDACC_RTC__
#define FRAMEFUSE_UNROLL _Pragma("unroll")
#else
#define FRAMEFUSE_UNROLL
#endif

/// Follows the parameters of a lambda that takes or gives lanes.
#define FRAMEFUSE_LAMBDA

namespace framefuse::scalar {

using Lane = float;

/// The sample that an operation is working on.
struct Site {
  int column;  ///< On the sweep's grid.
  int row;
  Lane x;  ///< Its centre in the picture.
  float y;
  const FrameInfo* frame;
};

// Adding this leaves a number's nearest integer in the low bits, at several times the GPU's rate of
// conversions.  It holds for sizes below 2^22.
inline constexpr float bias = 12582912.0F;

#ifdef __CUDACC_RTC__
inline unsigned bits_of(float value) { return __float_as_uint(value); }
inline float from_bits(unsigned bits) { return __uint_as_float(bits); }
inline Lane unit(Lane value) { return __saturatef(value); }
inline Lane round_down(Lane value) { return __fadd_rd(value, bias) - bias; }
inline Lane quotient(Lane a, Lane b) { return __fdividef(a, b); }
inline Lane root(Lane value) {
  asm("sqrt.approx.ftz.f32 %0, %0;" : "+f"(value));
  return value;
}
inline Lane falloff(Lane value) {
  asm("ex2.approx.ftz.f32 %0, %1;" : "=f"(value) : "f"(-value));
  return value;
}
#else
inline unsigned bits_of(float value) { return std::bit_cast<unsigned>(value); }
inline float from_bits(unsigned bits) { return std::bit_cast<float>(bits); }
/// Clamps to the range 0 to 1; NaN gives 0.
inline Lane unit(Lane value) { return fminf(fmaxf(value, 0), 1); }
/// For sizes below 2^22.
inline Lane round_down(Lane value) { return floorf(value); }
/// These two may be off in the last bit or two.
inline Lane quotient(Lane a, Lane b) { return a / b; }
inline Lane root(Lane value) { return sqrtf(value); }
/// 2 to the power of minus `value`, which is not negative; good to five digits.
inline Lane falloff(Lane value) { return exp2f(-value); }
#endif

/// Of a number with the bias added.
inline int whole_part(float biased) { return static_cast<int>(bits_of(biased) - 0x4B400000U); }

inline Lane mul_add(Lane a, Lane b, Lane c) { return fmaf(a, b, c); }
/// These give `bound` where `value` is NaN.
inline Lane at_most(Lane value, Lane bound) { return fminf(value, bound); }
inline Lane at_least(Lane value, Lane bound) { return fmaxf(value, bound); }
inline Lane magnitude(Lane value) { return fabsf(value); }

/// Of a difference between values of a source, for a `gain` from 256 to 800. Above 1, it may be any such.
inline Lane scaled_square(Lane difference, float gain, const Source& /*source*/) {
  return difference * difference * gain;
}

inline Lane if_less(Lane a, Lane b, Lane then, Lane otherwise) { return a < b ? then : otherwise; }
/// Whether it is so in any lane: for skipping work.
inline bool any_less(Lane a, Lane b) { return a < b; }
/// The same, where the work is so light that only the CPU gains by skipping it.
inline bool any_less_or_gpu(Lane /*a*/, Lane /*b*/) { return true; }
/// For a positive base.
inline Lane power(Lane base, float exponent) { return exp2f(log2f(base) * exponent); }

/// The nearest of the steps 0 to `last` that divide the range 0 to 1.
inline int nearest_step(Lane value, float last) { return whole_part(fmaf(unit(value), last, bias)); }

inline Lane look_up(const float* table, Lane value, float last) { return table[nearest_step(value, last)]; }

/// `index` is whole, in range and below 2^22.
inline Lane entry(const float* table, Lane index) { return table[whole_part(index + bias)]; }

/// The first three of the four floats that each entry has.
inline void colour_entry(const float* table, Lane index, Lane (&colour)[3]) {
  struct alignas(16) Entry {
    float parts[4];
  };
  const Entry found = reinterpret_cast<const Entry*>(table)[whole_part(index + bias)];
  for (int channel = 0; channel < 3; ++channel) colour[channel] = found.parts[channel];
}

/// Of the sample at a whole column and row of `source`, with its edges repeated.
inline const unsigned char* address_of(const Source& source, int column, int row) {
  const auto clamped = [](int index, int size) {
    const int inside = index < size - 1 ? index : size - 1;
    return static_cast<unsigned>(inside > 0 ? inside : 0);
  };
  const View& view = source.samples->view;
  return reinterpret_cast<const unsigned char*>(view.data + clamped(row, view.height) * view.row_stride) +
         clamped(column, view.width) * source.step;
}

inline Lane gather(const Source& source, int column, int row) {
  const Source::Samples& samples = *source.samples;
  if (source.bytes == 0) return samples.offset;
  const unsigned char* bytes = address_of(source, column, row);
  unsigned bits = 0;
  if (source.aligned && source.bytes > 1) {
    bits = source.bytes == 4 ? *reinterpret_cast<const unsigned*>(bytes)
                             : *reinterpret_cast<const unsigned short*>(bytes);
  } else {
    for (int i = 0; i < source.bytes; ++i) bits |= static_cast<unsigned>(bytes[i]) << 8 * i;
  }
  const float sample = source.bytes == 4 ? from_bits(bits) : from_bits(bits + 0x4B400000U) - bias;
  return fmaf(sample, samples.scale, samples.offset);
}

/// The four values from a whole column and row to the next, row by row.
inline void gather_square(const Source& source, Lane column, Lane row, Lane (&values)[4]) {
  for (int i = 0; i < 4; ++i)
    values[i] = gather(source, whole_part(column + bias) + i % 2, whole_part(row + bias) + i / 2);
}

/// The value `dx` and `dy` of the source's samples away from `site`.
inline Lane read(const Source& source, const Site& site, int dx = 0, int dy = 0) {
  return gather(source, (site.column >> source.shift_x) + dx, (site.row >> source.shift_y) + dy);
}

/// As `read`, for the first of four bytes that lie together and aligned: gives all four at once, or returns
/// false where that is no faster.
inline bool read_four_bytes(const Source& first, const Site& site, int dx, int dy, Lane (&values)[4]) {
  const unsigned word =
      *reinterpret_cast<const unsigned*>(address_of(first, site.column + dx, site.row + dy));
  for (int i = 0; i < 4; ++i)
    values[i] = (from_bits((word >> 8 * i & 0xFF) + 0x4B400000U) - bias) * first.samples->scale;
  return true;
}

}  // namespace framefuse::scalar
