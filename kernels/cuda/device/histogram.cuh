// The executor of a sweep that counts a histogram and reduces it.
#pragma once

#include "kernels/cuda/device/byte_codes.cuh"

namespace framefuse::device {

/// The first threads of one block, as the team of a histogram's reduction; SoloTeam is its twin.
template <int Threads>
struct BlockTeam {
  template <class Number>
  struct Sums {
    Number before;
    Number total;
  };
  static constexpr int size = Threads;
  int index = threadIdx.x;

  static void meet() { asm volatile("bar.sync 1, %0;" ::"n"(size) : "memory"); }

  template <class Number>
  Sums<Number> sum(Number value) const {
    __shared__ Number warp_totals[size / 32];
    Number through = value;
#pragma unroll
    for (int distance = 1; distance < 32; distance *= 2) {
      const Number earlier = __shfl_up_sync(~0U, through, distance);
      if (index % 32 >= distance) through += earlier;
    }
    meet();  // The sum before this one has been read.
    if (index % 32 == 31) warp_totals[index / 32] = through;
    meet();
    Sums<Number> sums{through - value, 0};
#pragma unroll
    for (int warp = 0; warp < size / 32; ++warp) {
      sums.total += warp_totals[warp];
      if (warp < index / 32) sums.before += warp_totals[warp];
    }
    return sums;
  }
};

template <class S>
__forceinline__ unsigned bin_of(float value) {
  return scalar::nearest_step(value, S::bins - 1);
}

/// Calls `count` for each pixel of this block's patches: with its byte if `S::counts_codes`, or else its bin.
template <class S, class Count>
__forceinline__ void count_pixels(const PassArguments& pass, const Count& count) {
  const SweepArguments& sweep = pass.sweeps[S::index];
  const int left = blockIdx.z % sweep.tiles_across * sweep.width;
  const int top = blockIdx.z / sweep.tiles_across * sweep.height;
  const unsigned patches_across = (sweep.width + S::columns - 1) / S::columns;
  const auto for_each_patch = [&](const auto& function) {
    const unsigned group = threadIdx.x / counting_group * gridDim.x + blockIdx.x;
#pragma unroll 1
    for (unsigned item = group * counting_group + threadIdx.x % counting_group;;
         item += gridDim.x * S::threads) {
      const int y = item / patches_across * S::rows;
      if (y >= sweep.height) break;
      function(static_cast<int>(item % patches_across * S::columns), y);
    }
  };
  const auto count_patch = [&](int x, int y, const auto& key) {
    const auto count_all = [&](bool whole) {
#pragma unroll
      for (int n = 0; n < S::columns * S::rows; ++n) {
        const int row = n / S::columns, i = n % S::columns;
        if (whole || (x + i < sweep.width && y + row < sweep.height)) count(key(i, row));
      }
    };
    if (x + S::columns <= sweep.width && y + S::rows <= sweep.height) {
      count_all(true);
    } else {
      count_all(false);
    }
  };
  for_each_patch([&](int x, int y) { S::template prefetch<S::columns, S::rows>(pass, left + x, top + y); });
  await_earlier_work();
  __syncthreads();
  for_each_patch([&](int x, int y) {
    if constexpr (S::counts_codes) {
      const Samples<typename S::Loads, S::columns, S::rows> samples(sweep.loads, sweep.loads_aligned, x, y,
                                                                    sweep.width);
      count_patch(x, y, [&](int i, int row) { return samples.template bits<0>(i, row); });
    } else {
      const auto patch =
          fetch<S, S::columns, S::rows>(pass, left + x, top + y, left + sweep.width, top + sweep.height);
      count_patch(x, y, [&](int i, int row) { return bin_of<S>(patch.at[0][row][i]); });
    }
  });
}

/// Shares the numbers below `Size` among the first `Threads` of a block.
template <int Size, int Threads, class Function>
__forceinline__ void share_out(const Function& function) {
  for (int done = 0; done < Size; done += Threads) {
    if (done + threadIdx.x < Size) function(done + threadIdx.x);
  }
}

/// Reads a tile's `totals` until they hold all its pixels, and calls `keep(bin, count)` on the way. Counts
/// only grow, so those of the last round are final; that spares the other blocks a fence and a ticket.
template <class S, class Team, class Keep>
__forceinline__ void await_totals(const SweepArguments& sweep, const Team& team,
                                  const volatile unsigned* totals, const Keep& keep) {
  unsigned counted;
  do {
    counted = 0;
    share_out<S::bins, Team::size>([&](int bin) {
      unsigned count = 0;
#pragma unroll
      for (int copy = 0; copy < copies_of_totals(S::bins); ++copy)
        count += totals[copy * pitch_of_totals(S::bins) + bin];
      keep(bin, count);
      counted += count;
    });
  } while (team.sum(counted).total < static_cast<unsigned>(sweep.width) * sweep.height);
}

/// Blocks count in shared memory: where the bins do not fit, each row of blocks one slice of them. A tile's
/// last block waits for the others and reduces the counts, which saves a launch. They wait for nothing.
template <class S>
__forceinline__ void histogram(const PassArguments& pass, int row_block) {
  constexpr bool sliced = S::bins > max_shared_bins;
  constexpr unsigned slice = sliced ? max_shared_bins : S::bins;
  constexpr unsigned keys = S::counts_codes ? byte_codes : slice;
  constexpr int copies = copies_of_totals(S::bins);
  constexpr int pitch = pitch_of_totals(S::bins);
  // The last entry takes other slices' pixels, which is cheaper than a branch.
  __shared__ unsigned counts[(keys > slice ? keys : slice) + 1];
  const SweepArguments& sweep = pass.sweeps[S::index];
  unsigned* totals = sweep.totals + blockIdx.z * copies * pitch;
  float* table = sweep.table + blockIdx.z * (S::bins + 1);
  const unsigned first = sliced ? row_block * slice : 0;
  share_out<keys, S::threads>([&](int key) { counts[key] = 0; });
  count_pixels<S>(pass,
                  [&](unsigned key) { atomicAdd(counts + (sliced ? min(key - first, slice) : key), 1U); });
  __syncthreads();
  share_out<keys, S::threads>([&](int key) {
    unsigned bin = first + key;
    if constexpr (S::counts_codes) bin = bin_of<S>(result_of_code<S>(pass, key).at[0][0][0]);
    if (counts[key] != 0) atomicAdd(totals + blockIdx.x % copies * pitch + bin, counts[key]);
  });
  if (blockIdx.x + 1 < gridDim.x || blockIdx.y + 1 < gridDim.y) return;

  __syncthreads();  // `counts` now takes the totals.
  BlockTeam<S::bins <= 1024 ? 256 : S::threads> team;
  if (team.index >= team.size) return;
  share_out<sliced ? 0 : S::bins + 1, team.size>([&](int bin) {
    asm volatile("prefetch.global.L1 [%0];" ::"l"(__cvta_generic_to_global(table + bin)));
  });
  await_totals<S>(sweep, team, totals, [&](int bin, unsigned count) {
    if constexpr (!sliced) counts[bin] = count;
  });
  if constexpr (sliced) __threadfence();  // The reduction reads `totals` through the cache.
  S::reduce(pass, team, sliced ? totals : counts, table);
  team.meet();
  share_out<copies * pitch, team.size>([&](int entry) { totals[entry] = 0; });
}

}  // namespace framefuse::device
