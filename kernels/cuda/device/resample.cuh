// The executor of a sweep that resamples, down and across at once.
#pragma once

#include "kernels/cuda/device/sweeps.cuh"

namespace framefuse::device {

__forceinline__ void add_weighted(float4& sums, float4 parts, float factor) {
  sums = {fmaf(parts.x, factor, sums.x), fmaf(parts.y, factor, sums.y), fmaf(parts.z, factor, sums.z),
          fmaf(parts.w, factor, sums.w)};
}

/// Resamples this lane's columns down into the `line`: each input row is loaded once for a group of rows.
template <class S>
__forceinline__ void resample_down(const PassArguments& pass, int x, Bands::Group rows, float4* line) {
  const SweepArguments& sweep = pass.sweeps[S::index];
  const Bands& down = sweep.down;
  const auto* weights = reinterpret_cast<const float4*>(down.weights) + rows.kind;
  float4 sums[4][S::columns] = {};
#pragma unroll 1
  for (int tap = 0; tap < down.length; tap += S::rows) {
    float4 each[S::rows];
#pragma unroll
    for (int row = 0; row < S::rows; ++row) each[row] = weights[(tap + row) * down.kinds];
    const auto patch =
        fetch<S, S::columns, S::rows>(pass, x, rows.first + tap, sweep.across.inputs, down.inputs);
    for_each<S::core_channels>([&](auto channel) {
      constexpr int c = decltype(channel)::value;
#pragma unroll
      for (int row = 0; row < S::rows; ++row) {
#pragma unroll
        for (int i = 0; i < S::columns; ++i) add_weighted(sums[c][i], each[row], patch.at[c][row][i]);
      }
    });
  }
  for_each<S::core_channels>([&](auto channel) {
#pragma unroll
    for (int i = 0; i < S::columns; ++i) line[i] = sums[decltype(channel)::value][i];
    line += line_pitch(S::columns);
  });
}

/// Runs the operations after the core on a square of `sums`, whose parts are its rows, and stores it.
template <class S>
__forceinline__ void finish_square(const PassArguments& pass, int x, int y, float4 (&sums)[4][band_outputs]) {
#pragma unroll 1
  for (int row = y; row < min(y + band_outputs, pass.sweeps[S::index].height); ++row) {
    Patch<band_outputs, 1> patch;
#pragma unroll
    for (int i = 0; i < 4 * band_outputs; ++i) {
      float4& column = sums[i % 4][i / 4];
      patch.at[i % 4][0][i / 4] = column.x;
      column = {column.y, column.z, column.w, 0};
    }
    finish<S>(pass, x, row, patch);
  }
}

/// A warp makes one group of rows. It resamples a chunk of input columns down into its line of shared memory,
/// from which each lane resamples one group of columns across. A warp with several chunks has at most 32
/// groups.
template <class S>
__forceinline__ void resample(const PassArguments& pass, int row_block) {
  const SweepArguments& sweep = pass.sweeps[S::index];
  const Bands& across = sweep.across;
  constexpr int chunk = 32 * S::columns;
  const int lane = threadIdx.x % 32;
  const int row_group = row_block * (S::threads / 32) + threadIdx.x / 32;
  if (row_group * band_outputs >= sweep.height) return;
  float4* line = shared_memory + threadIdx.x / 32 * size_of(S::core_channels) * line_pitch(S::columns);
  const int first = blockIdx.x * sweep.groups_per_warp;
  const int end = min(first + sweep.groups_per_warp, (sweep.width + band_outputs - 1) / band_outputs);
  // The tables never change, so they need no waiting.
  const Bands::Group rows = sweep.down.groups[row_group];
  const int left = across.groups[first].first / S::columns * S::columns;
  const int right = min(across.groups[end - 1].first + across.length, across.inputs);
  await_earlier_work();
#pragma unroll 1
  for (int batch = first; batch < end; batch += 32) {
    const bool has_group = batch + lane < end;
    const Bands::Group columns = across.groups[min(batch + lane, end - 1)];
    float4 sums[4][band_outputs] = {};
#pragma unroll 1
    for (int start = left; start < right; start += chunk) {
      if (batch == first) {
        __syncwarp();
        if (start + lane * S::columns < right)
          resample_down<S>(pass, start + lane * S::columns, rows, line + place_in_line(lane * S::columns));
        __syncwarp();
      }
      const int from = max(columns.first, start);
      const int to = has_group ? min(columns.first + across.length, min(start + chunk, right)) : from;
      const auto* weights = reinterpret_cast<const float4*>(across.weights) +
                            (from - columns.first) * across.kinds + columns.kind;
#pragma unroll 3
      for (int at = from - start; at < to - start; ++at, weights += across.kinds) {
        const float4 each = *weights;
        const float4* values = line + place_in_line(at);
        for_each<S::core_channels>([&](auto channel) {
          float4* square = sums[decltype(channel)::value];
          const float4 column = *values;
          add_weighted(square[0], column, each.x);
          add_weighted(square[1], column, each.y);
          add_weighted(square[2], column, each.z);
          add_weighted(square[3], column, each.w);
          values += line_pitch(S::columns);
        });
      }
    }
    if (has_group) finish_square<S>(pass, (batch + lane) * band_outputs, row_group * band_outputs, sums);
  }
}

}  // namespace framefuse::device
