// The executor of a sweep with a convolution.
#pragma once

#include "kernels/cuda/device/sweeps.cuh"

namespace framefuse::device {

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

/// Fills the tile and its border with one channel. The last patches may reach below the border.
template <class S, int Channel>
__forceinline__ void load_tile(const PassArguments& pass, int left, int top, float* tile) {
  const SweepArguments& sweep = pass.sweeps[S::index];
  constexpr int patches = (tile_width + 2 * max_convolution_radius) / S::columns;
#pragma unroll 1
  for (unsigned item = threadIdx.x;; item += S::threads) {
    const int x = static_cast<int>(item % patches) * S::columns - max_convolution_radius;
    const int y = item / patches * S::rows;
    if (y >= tile_height + 2 * sweep.radius_y) break;
    if (x + S::columns <= -sweep.radius_x || x >= tile_width + sweep.radius_x) continue;
    const auto patch =
        fetch<S, S::columns, S::rows>(pass, left + x, top + y - sweep.radius_y, sweep.width, sweep.height);
#pragma unroll
    for (int row = 0; row < S::rows; ++row) {
      const float* v = patch.at[Channel][row];
      auto* to = reinterpret_cast<float4*>(tile + (y + row) * tile_pitch + x + max_convolution_radius);
#pragma unroll
      for (int i = 0; i < S::columns; i += 4) to[i / 4] = {v[i], v[i + 1], v[i + 2], v[i + 3]};
    }
  }
}

/// One channel at a time: its tile and border go to shared memory, are filtered down, then across.
template <class S>
__forceinline__ void convolve(const PassArguments& pass, int row_block) {
  const SweepArguments& sweep = pass.sweeps[S::index];
  float* tile = reinterpret_cast<float*>(shared_memory);
  const int left = blockIdx.x * tile_width;
  const int top = row_block * tile_height;
  // Neighbouring threads take neighbouring rows, which lie in different banks.
  const int row = threadIdx.x % 8 + threadIdx.x / 64 * 8;
  const int column = threadIdx.x / 8 % 8 * run_length;
  prefetch_ahead<S, run_length, 1>(pass, left + column, top + row);
  await_earlier_work();
  Patch<run_length, 1> result = {};
  for_each<S::core_channels>([&](auto channel) {
    constexpr int c = decltype(channel)::value;
    if constexpr ((S::core_channels & ((1 << c) - 1)) != 0) __syncthreads();
    load_tile<S, c>(pass, left, top, tile);
    __syncthreads();
    if (threadIdx.x < tile_width + 2 * sweep.radius_x) {
      convolve_column(sweep, tile + max_convolution_radius - sweep.radius_x + threadIdx.x);
    }
    __syncthreads();
    convolve_run(sweep, tile + row * tile_pitch + max_convolution_radius + column, result.at[c][0]);
  });
  if (left + column < sweep.width && top + row < sweep.height)
    finish<S>(pass, left + column, top + row, result);
}

}  // namespace framefuse::device
