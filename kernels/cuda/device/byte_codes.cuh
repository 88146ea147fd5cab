// Where a pixel's result follows from one byte, a block runs the operations on the codes and not on its
// pixels.
#pragma once

#include "kernels/cuda/device/sweeps.cuh"

namespace framefuse::device {

constexpr int byte_codes = 256;

/// What the operations before the core make of a pixel whose loaded samples are all `code`.
template <class S>
__forceinline__ Patch<1, 1> result_of_code(const PassArguments& pass, int code) {
  Patch<1, 1> pixel = {};
  for_each<channels_in<typename S::Loads>()>([&](auto channel) {
    constexpr Layout layout = S::Loads::layouts().of[decltype(channel)::value];
    pixel.at[decltype(channel)::value][0][0] = decode(layout, __uint_as_float(bias_bits + code));
  });
  S::before(pass, EachPixel<false, 1, 1>{pixel, pass.sweeps[S::index].lattice, pass.frame});
  return pixel;
}

}  // namespace framefuse::device
