// The vocabulary of filters' arithmetic on one float: the GPU's lane. cpu/vector_lane.hpp is its twin.
#pragma once

#include "kernels/portable/arguments.hpp"

#ifndef __CUDACC_RTC__
#include <cmath>
#endif

namespace framefuse::scalar {

using Lane = float;
using Channels = Lane[4];

inline Lane mul_add(Lane a, Lane b, Lane c) { return fmaf(a, b, c); }
/// These give `bound` where `value` is NaN.
inline Lane at_most(Lane value, Lane bound) { return fminf(value, bound); }
inline Lane at_least(Lane value, Lane bound) { return fmaxf(value, bound); }
/// For a positive base.
inline Lane power(Lane base, float exponent) { return exp2f(log2f(base) * exponent); }

/// The nearest of the steps 0 to `last` that divide the range 0 to 1.
inline int nearest_step(Lane value, float last) {
#ifdef __CUDACC_RTC__
  // Adding 2^23 leaves the rounded value in the low bits, at four times the rate of a conversion.
  return __float_as_int(fmaf(__saturatef(value), last, 8388608.0F)) & 0x7FFFFF;
#else
  return static_cast<int>(lrintf(at_most(at_least(value, 0), 1) * last));
#endif
}

inline Lane look_up(const float* table, Lane value, float last) { return table[nearest_step(value, last)]; }

}  // namespace framefuse::scalar
