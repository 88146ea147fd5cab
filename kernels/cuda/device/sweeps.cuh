// The GPU's executor for each kind of sweep. `S` is a sweep as cuda/pass_source.cpp writes it; `row_block`
// counts that sweep's rows of blocks.
#pragma once

#include "kernels/cuda/device/access.cuh"
#include "kernels/portable/scalar_lane.hpp"

namespace framefuse::device {

extern __shared__ float4 shared_memory[];

/// Runs `ops` on each pixel of the patch, with its column and row there.
template <int Columns, int Rows, class Ops>
__forceinline__ void transform(Patch<Columns, Rows>& patch, const Ops& ops) {
#pragma unroll
  for (int row = 0; row < Rows; ++row) {
#pragma unroll
    for (int i = 0; i < Columns; ++i) {
      float p[4] = {patch.at[0][row][i], patch.at[1][row][i], patch.at[2][row][i], patch.at[3][row][i]};
      ops(p, i, row);
#pragma unroll
      for (int c = 0; c < 4; ++c) patch.at[c][row][i] = p[c];
    }
  }
}

template <class S, class Pass>
__forceinline__ scalar::Site site_at(const Pass& pass, int x, int y) {
  const Lattice& lattice = pass.sweeps[S::index].lattice;
  return {x, y, x * lattice.spacing_x + lattice.origin_x, y * lattice.spacing_y + lattice.origin_y,
          &pass.frame};
}

/// Loads a patch of a grid of `width` by `height`, and runs the operations before the core. Pixels
/// outside the grid stand for its edge.
template <class S, int Columns, int Rows, class Pass>
__forceinline__ Patch<Columns, Rows> fetch(const Pass& pass, int x, int y, int width, int height) {
  const SweepArguments& sweep = pass.sweeps[S::index];
  Patch<Columns, Rows> patch = {};
  load<S>(sweep, pass.frame, x, y, width, patch);
  transform(patch, [&](float(&p)[4], int i, int row) {
    // Where nothing outside is stored or summed, leaving the clamps out lets neighbours share their reads.
    S::before(pass, p,
              S::clamps_sites ? site_at<S>(pass, clamp_index(x + i, width), clamp_index(y + row, height))
                              : site_at<S>(pass, x + i, y + row));
  });
  return patch;
}

/// Runs the operations after the core, and stores the patch.
template <class S, int Columns, int Rows, class Pass>
__forceinline__ void finish(const Pass& pass, int x, int y, Patch<Columns, Rows>& patch) {
  const SweepArguments& sweep = pass.sweeps[S::index];
  transform(patch,
            [&](float(&p)[4], int i, int row) { S::after(pass, p, site_at<S>(pass, x + i, y + row)); });
  store<S>(sweep, x, y, patch);
}

/// The corner of this thread's patch.
template <class S>
__forceinline__ int2 patch_corner(int row_block) {
  return {
      static_cast<int>(blockIdx.x * S::threads_across + threadIdx.x % S::threads_across) * S::columns,
      static_cast<int>(row_block * (block_threads / S::threads_across) + threadIdx.x / S::threads_across) *
          S::rows};
}

template <class S, class Pass>
__forceinline__ void per_pixel(const Pass& pass, int row_block) {
  const SweepArguments& sweep = pass.sweeps[S::index];
  const auto [x, y] = patch_corner<S>(row_block);
  if (x >= sweep.width || y >= sweep.height) return;
  store<S>(sweep, x, y, fetch<S, S::columns, S::rows>(pass, x, y, sweep.width, sweep.height));
}

template <class S, bool Vertical, class Pass>
__forceinline__ void resample(const Pass& pass, int row_block) {
  const SweepArguments& sweep = pass.sweeps[S::index];
  const int2 corner = patch_corner<S>(row_block);
  const int x = corner.x;
  const int y = corner.y;
  if (x >= sweep.width || y >= sweep.height) return;
  const int outputs = Vertical ? sweep.height : sweep.width;
  const int first = sweep.first[Vertical ? y : x];
  const float* weights = sweep.weights + (Vertical ? y : x);
  Patch<S::columns, S::rows> sums = {};
#pragma unroll S::unrolled_taps
  for (int tap = 0; tap < sweep.taps; ++tap) {
    const float weight = weights[tap * outputs];
    const int at = first + tap;
    const auto source = Vertical ? fetch<S, S::columns, S::rows>(pass, x, at, sweep.width, at + 1)
                                 : fetch<S, S::columns, S::rows>(pass, at, y, at + 1, sweep.height);
#pragma unroll
    for (int i = 0; i < 4 * S::rows * S::columns; ++i) {
      const int c = i % 4, row = i / 4 % S::rows, column = i / 4 / S::rows;
      sums.at[c][row][column] = fmaf(source.at[c][row][column], weight, sums.at[c][row][column]);
    }
  }
  finish<S>(pass, x, y, sums);
}

constexpr int run_length = 16;  ///< The outputs of a convolution that one thread sums at a time.

/// Adds the taps from `Distance` outwards. `read(d)` fills in the window's entries that far outside the run.
template <int Distance = 1, class Read>
__forceinline__ void add_taps(float (&sums)[run_length], const float* window, const float* weights,
                              int radius, const Read& read) {
  if constexpr (Distance <= max_convolution_radius) {
    if (Distance > radius) return;
    read(Constant<Distance>());
#pragma unroll
    for (int i = 0; i < run_length; ++i) {
      sums[i] = fmaf(window[i + Distance], weights[Distance],
                     fmaf(window[i - Distance], weights[Distance], sums[i]));
    }
    add_taps<Distance + 1>(sums, window, weights, radius, read);
  }
}

/// Filters one column of the tile in place, moving it up by the radius.
__forceinline__ void convolve_column(const SweepArguments& sweep, float* column) {
#pragma unroll 1
  for (int top = 0; top < tile_height; top += run_length, column += run_length * tile_pitch) {
    const float* centre = column + sweep.radius_y * tile_pitch;
    float storage[run_length + 2 * max_convolution_radius];
    float* window = storage + max_convolution_radius;
    float sums[run_length];
#pragma unroll
    for (int i = 0; i < run_length; ++i) sums[i] = (window[i] = centre[i * tile_pitch]) * sweep.weights_y[0];
    add_taps(sums, window, sweep.weights_y, sweep.radius_y, [&](auto distance) {
      constexpr int d = decltype(distance)::value;
      window[-d] = centre[-d * tile_pitch];
      window[run_length - 1 + d] = centre[(run_length - 1 + d) * tile_pitch];
    });
#pragma unroll
    for (int i = 0; i < run_length; ++i) column[i * tile_pitch] = sums[i];
  }
}

__forceinline__ void convolve_run(const SweepArguments& sweep, const float* run, float (&sums)[run_length]) {
  float storage[run_length + 2 * max_convolution_radius];
  float* window = storage + max_convolution_radius;
  const auto read_four = [&](int at) {
    const float4 v = *reinterpret_cast<const float4*>(run + at);
    window[at] = v.x, window[at + 1] = v.y, window[at + 2] = v.z, window[at + 3] = v.w;
  };
#pragma unroll
  for (int i = 0; i < run_length; i += 4) read_four(i);
#pragma unroll
  for (int i = 0; i < run_length; ++i) sums[i] = window[i] * sweep.weights_x[0];
  add_taps(sums, window, sweep.weights_x, sweep.radius_x, [&](auto distance) {
    constexpr int d = decltype(distance)::value;
    if constexpr (d % 4 == 1) {
      read_four(-d - 3);
      read_four(run_length - 1 + d);
    }
  });
}

/// One channel at a time: its tile and border go to shared memory, are filtered down, then across.
template <class S, class Pass>
__forceinline__ void convolve(const Pass& pass, int row_block) {
  const SweepArguments& sweep = pass.sweeps[S::index];
  float* tile = reinterpret_cast<float*>(shared_memory);
  const int left = blockIdx.x * tile_width;
  const int top = row_block * tile_height;
  // Neighbouring threads take neighbouring rows, which lie in different banks.
  const int row = threadIdx.x % 8 + threadIdx.x / 64 * 8;
  const int column = threadIdx.x / 8 % 8 * run_length;
  Patch<run_length, 1> result = {};
  for_each_channel([&](auto channel) {
    constexpr int c = decltype(channel)::value;
    if constexpr (contains(S::core_channels, c)) {
      if constexpr ((S::core_channels & ((1 << c) - 1)) != 0) __syncthreads();
      constexpr int patches = (tile_width + 2 * max_convolution_radius) / S::columns;
      for (unsigned item = threadIdx.x; item < patches * (tile_height + 2 * sweep.radius_y);
           item += block_threads) {
        const int x = static_cast<int>(item % patches) * S::columns - max_convolution_radius;
        const int y = item / patches;
        if (x + S::columns <= -sweep.radius_x || x >= tile_width + sweep.radius_x) continue;
        const auto patch =
            fetch<S, S::columns, 1>(pass, left + x, top + y - sweep.radius_y, sweep.width, sweep.height);
        const float* v = patch.at[c][0];
        auto* to = reinterpret_cast<float4*>(tile + y * tile_pitch + x + max_convolution_radius);
#pragma unroll
        for (int i = 0; i < S::columns; i += 4) to[i / 4] = {v[i], v[i + 1], v[i + 2], v[i + 3]};
      }
      __syncthreads();
      if (threadIdx.x < tile_width + 2 * sweep.radius_x) {
        convolve_column(sweep, tile + max_convolution_radius - sweep.radius_x + threadIdx.x);
      }
      __syncthreads();
      convolve_run(sweep, tile + row * tile_pitch + max_convolution_radius + column, result.at[c][0]);
    }
  });
  if (left + column < sweep.width && top + row < sweep.height)
    finish<S>(pass, left + column, top + row, result);
}

/// The threads of one block, as the team of a histogram's reduction; SoloTeam is its twin.
struct BlockTeam {
  struct Sums {
    double before;
    double total;
  };
  static constexpr int size = block_threads;
  int index = threadIdx.x;

  Sums sum(double value) const {
    __shared__ double warp_totals[size / 32];
    double through = value;
    for (int distance = 1; distance < 32; distance *= 2) {
      const double earlier = __shfl_up_sync(~0U, through, distance);
      if (index % 32 >= distance) through += earlier;
    }
    if (index % 32 == 31) warp_totals[index / 32] = through;
    __syncthreads();
    Sums sums{through - value, 0};
    for (int warp = 0; warp < size / 32; ++warp) {
      if (warp < index / 32) sums.before += warp_totals[warp];
      sums.total += warp_totals[warp];
    }
    __syncthreads();
    return sums;
  }
};

/// The last block to finish counting reduces the counts, which saves a launch.
template <class S, bool InShared, class Pass>
__forceinline__ void histogram(const Pass& pass, int row_block) {
  const SweepArguments& sweep = pass.sweeps[S::index];
  const int tile_start = blockIdx.z * (sweep.bins + 1);
  const int left = blockIdx.z % sweep.tiles_across * sweep.width;
  const int top = blockIdx.z / sweep.tiles_across * sweep.height;
  unsigned* totals = sweep.counts + tile_start;
  unsigned* counts = InShared ? reinterpret_cast<unsigned*>(shared_memory) : totals;
  const auto for_each_bin = [&](const auto& function) {
    for (int bin = threadIdx.x; bin < sweep.bins; bin += block_threads) function(bin);
  };
  if constexpr (InShared) {
    for_each_bin([&](int bin) { counts[bin] = 0; });
    __syncthreads();
  }
  const auto last = static_cast<float>(sweep.bins - 1);
  for (;; row_block += sweep.block_rows) {
    const int2 corner = patch_corner<S>(row_block);
    if (corner.x >= sweep.width || corner.y >= sweep.height) break;
    const auto patch = fetch<S, S::columns, S::rows>(pass, left + corner.x, top + corner.y,
                                                     left + sweep.width, top + sweep.height);
    const auto count_all = [&](bool whole) {
#pragma unroll
      for (int i = 0; i < S::columns * S::rows; ++i) {
        const int row = i / S::columns, column = i % S::columns;
        if (whole || (corner.x + column < sweep.width && corner.y + row < sweep.height)) {
          atomicAdd(counts + scalar::nearest_step(patch.at[0][row][column], last), 1U);
        }
      }
    };
    if (corner.x + S::columns <= sweep.width && corner.y + S::rows <= sweep.height) {
      count_all(true);
    } else {
      count_all(false);
    }
  }
  if constexpr (InShared) {
    __syncthreads();
    for_each_bin([&](int bin) {
      if (counts[bin] != 0) atomicAdd(totals + bin, counts[bin]);
    });
  }
  __threadfence();
  __syncthreads();
  // The entry after the bins counts finished blocks, and wraps to zero with the last.
  const unsigned others = sweep.block_columns * sweep.block_rows - 1;
  if (__syncthreads_or(threadIdx.x == 0 && atomicInc(totals + sweep.bins, others) == others) == 0) return;
  __threadfence();
  if constexpr (InShared) {
    for_each_bin([&](int bin) { counts[bin] = __ldcg(totals + bin); });
    __syncthreads();
  }
  BlockTeam team;
  S::reduce(pass, team, counts, sweep.table + tile_start);
  __syncthreads();
  for_each_bin([&](int bin) { totals[bin] = 0; });
}

}  // namespace framefuse::device
