// The executor of a sweep without a core.
#pragma once

#include "kernels/cuda/device/sweeps.cuh"

namespace framefuse::device {

template <class S>
__forceinline__ void per_pixel(const PassArguments& pass, int row_block) {
  const SweepArguments& sweep = pass.sweeps[S::index];
  const auto [x, y] = patch_corner<S>(row_block);
  if (x >= sweep.width || y >= sweep.height) return;
  prefetch_ahead<S, S::columns, S::rows>(pass, x, y);
  await_earlier_work();
  store<typename S::Stores>(sweep, x, y,
                            fetch<S, S::columns, S::rows>(pass, x, y, sweep.width, sweep.height));
}

}  // namespace framefuse::device
