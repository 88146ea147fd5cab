// What the executors share. `S` is a sweep as cuda/pass_source.cpp
// writes it; `row_block` counts that sweep's rows of blocks.
#pragma once

#include "kernels/cuda/device/lane.cuh"
#include "kernels/cuda/device/loads.cuh"
#include "kernels/cuda/device/stores.cuh"

namespace framefuse::device {

using scalar::gpu::Site;

extern __shared__ float4 shared_memory[];

/// From Hopper on, a pass starts while the kernel before it still runs. Until a thread has called this, it
/// may only prefetch what kernels read and write.
__forceinline__ void await_earlier_work() {
#if __CUDA_ARCH__ >= 900
  asm volatile("griddepcontrol.wait;" ::: "memory");
  asm volatile("griddepcontrol.launch_dependents;");
#endif
}

/// Runs `ops` on each pixel of the patch at `x` and `y`. With `Clamped`, pixels outside a grid of `width` by
/// `height` stand for its edge.
template <bool Clamped, int Columns, int Rows>
struct EachPixel {
  Patch<Columns, Rows>& patch;
  const Lattice& lattice;
  const FrameInfo& frame;
  int x, y, width, height;

  template <class Ops>
  __forceinline__ void operator()(const Ops& ops) const {
#pragma unroll
    for (int row = 0; row < Rows; ++row) {
#pragma unroll
      for (int i = 0; i < Columns; ++i) {
        const int across = Clamped ? clamp_index(x + i, width) : x + i;
        const int down = Clamped ? clamp_index(y + row, height) : y + row;
        float p[4] = {patch.at[0][row][i], patch.at[1][row][i], patch.at[2][row][i], patch.at[3][row][i]};
        // One conversion serves a whole row of the patch.
        const float column = Clamped ? across : static_cast<float>(x) + i;
        ops(p, Site{{across, down, column * lattice.spacing_x + lattice.origin_x,
                     down * lattice.spacing_y + lattice.origin_y, &frame},
                    i,
                    row});
#pragma unroll
        for (int c = 0; c < 4; ++c) patch.at[c][row][i] = p[c];
      }
    }
  }
};

/// Loads a patch of a grid of `width` by `height`, and runs the operations before the core. `x` is a multiple
/// of `Columns`.
template <class S, int Columns, int Rows>
__forceinline__ Patch<Columns, Rows> fetch(const PassArguments& pass, int x, int y, int width, int height) {
  const SweepArguments& sweep = pass.sweeps[S::index];
  const Samples<typename S::Loads, Columns, Rows> samples(sweep.loads, sweep.loads_aligned, x, y, width);
  Patch<Columns, Rows> patch = decode(samples, pass.frame);
  // Where nothing outside is stored or summed, leaving the clamps out lets neighbours share their reads.
  S::before(pass,
            EachPixel<S::clamps_sites, Columns, Rows>{patch, sweep.lattice, pass.frame, x, y, width, height});
  return patch;
}

/// Has the cache fetch the patch that a later block will load, and near the top this one too.
template <class S, int Columns, int Rows>
__forceinline__ void prefetch_ahead(const PassArguments& pass, int x, int y) {
  const SweepArguments& sweep = pass.sweeps[S::index];
  if (y < sweep.rows_ahead) S::template prefetch<Columns, Rows>(pass, x, y);
  if (y + sweep.rows_ahead < sweep.height) S::template prefetch<Columns, Rows>(pass, x, y + sweep.rows_ahead);
}

/// Runs the operations after the core, and stores the patch.
template <class S, int Columns, int Rows>
__forceinline__ void finish(const PassArguments& pass, int x, int y, Patch<Columns, Rows>& patch) {
  const SweepArguments& sweep = pass.sweeps[S::index];
  S::after(pass, EachPixel<false, Columns, Rows>{patch, sweep.lattice, pass.frame, x, y});
  store<typename S::Stores>(sweep, x, y, patch);
}

/// The corner of this thread's patch, in a sweep without a core.
template <class S>
__forceinline__ int2 patch_corner(int row_block) {
  const int across = blockIdx.x * S::threads_across + threadIdx.x % S::threads_across;
  const int down = row_block * (S::threads / S::threads_across) + threadIdx.x / S::threads_across;
  return {across * S::columns, down * S::rows};
}

}  // namespace framefuse::device
