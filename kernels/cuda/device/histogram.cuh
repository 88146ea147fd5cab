// The executor of a sweep that counts a histogram and reduces it.
#pragma once

#include "kernels/cuda/device/sweeps.cuh"

namespace framefuse::device {

/// The first threads of one block, as the team of a histogram's reduction; SoloTeam is its twin.
template <int Threads>
struct BlockTeam {
  struct Sums {
    double before;
    double total;
  };
  static constexpr int size = Threads;
  int index = threadIdx.x;

  static void meet() { asm volatile("bar.sync 1, %0;" ::"n"(size) : "memory"); }

  Sums sum(double value) const {
    __shared__ double warp_totals[size / 32];
    const double through = sum_through<32>(value);
    if (index % 32 == 31) warp_totals[index / 32] = through;
    meet();
    const double warps = sum_through<size / 32>(warp_totals[index % (size / 32)]);
    meet();
    const double earlier_warps = __shfl_sync(~0U, warps, index / 32 - 1);
    return {(index < 32 ? 0 : earlier_warps) + (through - value), __shfl_sync(~0U, warps, size / 32 - 1)};
  }

 private:
  /// Over this lane and those before it, for the first `Lanes` of a warp.
  template <int Lanes>
  double sum_through(double value) const {
#pragma unroll
    for (int distance = 1; distance < Lanes; distance *= 2) {
      const double earlier = __shfl_up_sync(~0U, value, distance);
      if (index % 32 >= distance) value += earlier;
    }
    return value;
  }
};

/// Calls `count(bin)` for each pixel of this block's patches.
template <class S, class Count>
__forceinline__ void count_pixels(const PassArguments& pass, const Count& count) {
  const SweepArguments& sweep = pass.sweeps[S::index];
  const int left = blockIdx.z % sweep.tiles_across * sweep.width;
  const int top = blockIdx.z / sweep.tiles_across * sweep.height;
  const unsigned patches_across = (sweep.width + S::columns - 1) / S::columns;
  const auto for_each_patch = [&](const auto& function) {
#pragma unroll 1
    for (unsigned item = blockIdx.x * S::threads + threadIdx.x;; item += gridDim.x * S::threads) {
      const int y = item / patches_across * S::rows;
      if (y >= sweep.height) break;
      function(static_cast<int>(item % patches_across * S::columns), y);
    }
  };
  for_each_patch([&](int x, int y) { S::template prefetch<S::columns, S::rows>(pass, left + x, top + y); });
  await_earlier_work();
  __syncthreads();
  for_each_patch([&](int x, int y) {
    const auto patch =
        fetch<S, S::columns, S::rows>(pass, left + x, top + y, left + sweep.width, top + sweep.height);
    const auto count_all = [&](bool whole) {
#pragma unroll
      for (int n = 0; n < S::columns * S::rows; ++n) {
        const int row = n / S::columns, i = n % S::columns;
        if (whole || (x + i < sweep.width && y + row < sweep.height))
          count(scalar::nearest_step(patch.at[0][row][i], S::bins - 1));
      }
    };
    if (x + S::columns <= sweep.width && y + S::rows <= sweep.height) {
      count_all(true);
    } else {
      count_all(false);
    }
  });
}

/// Whether every other block of this tile has called this; its writes before that are then visible.
/// `finished` counts them, and wraps to zero with the last.
__forceinline__ bool is_last_block(unsigned* finished) {
  const unsigned others = gridDim.x * gridDim.y - 1;
  unsigned before = ~0U;
  __syncthreads();
  if (threadIdx.x == 0)
    asm volatile("atom.acq_rel.gpu.inc.u32 %0, [%1], %2;"
                 : "=r"(before)
                 : "l"(finished), "r"(others)
                 : "memory");
  return __syncthreads_or(before == others) != 0;
}

/// Shares the numbers below `Size` among the first `Threads` of a block.
template <int Size, int Threads, class Function>
__forceinline__ void share_out(const Function& function) {
  for (int done = 0; done < Size; done += Threads) {
    if (done + threadIdx.x < Size) function(done + threadIdx.x);
  }
}

/// Blocks count in shared memory: where the bins do not fit, each row of blocks one slice of them. The last
/// block to finish reduces the counts, which saves a launch.
template <class S>
__forceinline__ void histogram(const PassArguments& pass, int row_block) {
  constexpr bool sliced = S::bins > max_shared_bins;
  constexpr unsigned slice = sliced ? max_shared_bins : S::bins;
  // The last entry takes other slices' pixels, which is cheaper than a branch.
  __shared__ unsigned counts[slice + 1];
  const SweepArguments& sweep = pass.sweeps[S::index];
  unsigned* totals = sweep.counts + blockIdx.z * (S::bins + 1);
  float* table = sweep.table + blockIdx.z * (S::bins + 1);
  const unsigned first = sliced ? row_block * slice : 0;
  share_out<slice, S::threads>([&](int bin) { counts[bin] = 0; });
  count_pixels<S>(pass,
                  [&](unsigned bin) { atomicAdd(counts + (sliced ? min(bin - first, slice) : bin), 1U); });
  __syncthreads();
  share_out<slice, S::threads>([&](int bin) {
    if (counts[bin] != 0) atomicAdd(totals + first + bin, counts[bin]);
  });
  BlockTeam<S::bins <= 1024 ? 256 : S::threads> team;
  if (!is_last_block(totals + S::bins) || team.index >= team.size) return;
  // Both are soon needed, so their trips to memory overlap.
  share_out<sliced ? 0 : S::bins + 1, team.size>([&](int bin) {
    asm volatile("prefetch.global.L1 [%0];" ::"l"(__cvta_generic_to_global(table + bin)));
    counts[bin] = __ldcg(totals + bin);
  });
  team.meet();
  S::reduce(pass, team, sliced ? totals : counts, table);
  team.meet();
  share_out<S::bins, team.size>([&](int bin) { totals[bin] = 0; });
}

}  // namespace framefuse::device
