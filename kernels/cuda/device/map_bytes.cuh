// The executor of a sweep in which each stored byte follows from one loaded byte: every block runs the
// operations on the 256 codes, and looks its pixels up.
#pragma once

#include "kernels/cuda/device/byte_codes.cuh"

namespace framefuse::device {

template <class S>
__forceinline__ void tabulate(const PassArguments& pass, unsigned char (&tables)[4][byte_codes]) {
#pragma unroll
  for (int first = 0; first < byte_codes; first += S::threads) {
    const int code = first + threadIdx.x;
    const Patch<1, 1> pixel = result_of_code<S>(pass, code);
    for_each<channels_in<typename S::Stores>()>([&](auto channel) {
      constexpr Layout layout = S::Stores::layouts().of[decltype(channel)::value];
      tables[decltype(channel)::value][code] = encode(layout, pixel.at[decltype(channel)::value][0][0]);
    });
  }
  __syncthreads();
}

template <class S>
__forceinline__ void map_bytes(const PassArguments& pass, int row_block) {
  __shared__ unsigned char tables[4][byte_codes];
  const SweepArguments& sweep = pass.sweeps[S::index];
  const int2 corner = patch_corner<S>(row_block);
  const bool inside = corner.x < sweep.width && corner.y < sweep.height;
  if (inside) prefetch_ahead<S, S::columns, S::rows>(pass, corner.x, corner.y);
  await_earlier_work();
  // The loads are in flight while the tables are made.
  const Samples<typename S::Loads, S::columns, S::rows> samples(sweep.loads, sweep.loads_aligned,
                                                                inside ? corner.x : 0, corner.y, sweep.width);
  tabulate<S>(pass, tables);
  if (!inside) return;
  store_codes<typename S::Stores, S::columns, S::rows>(sweep, corner.x, corner.y,
                                                       [&](auto channel, int i, int row) {
                                                         constexpr int c = decltype(channel)::value;
                                                         return tables[c][samples.template bits<c>(i, row)];
                                                       });
}

}  // namespace framefuse::device
