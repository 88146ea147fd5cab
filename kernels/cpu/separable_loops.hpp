// The loops of convolutions and resamplings. Included once for each instruction set, inside its namespace.
namespace loops {

template <class Sample, int Outputs>
void sum_rows_as(const RowSums& given, int count, float* const* outputs) {
  // As many sums at once as the registers hold.
  constexpr int width = FRAMEFUSE_AVX512 || Outputs == 1 ? 4 : 2;
  constexpr int step = width * lanes;
  const RowSums job = given;
  float* out[Outputs];
  HWY_UNROLL(4) for (int i = 0; i < Outputs; ++i) out[i] = outputs[i];
  for (int next = 0; next < count; next += step) {
    const std::ptrdiff_t x = std::min(next, count - step);
    const std::ptrdiff_t start = x * static_cast<std::ptrdiff_t>(sizeof(Sample));
    for (int row = 1; row <= job.coming; ++row)
      prefetch_run<step * sizeof(Sample)>(job.rows[job.inputs - 1] + start, row * job.row_stride);
    Lane sums[Outputs][width];
    HWY_UNROLL(16) for (int i = 0; i < Outputs * width; ++i) sums[i / width][i % width] = 0.0F;
    if (hwy::IsFloat<Sample>() && job.adds) {
      HWY_UNROLL(16) for (int i = 0; i < Outputs * width; ++i) {
        sums[i / width][i % width] = load_lane(out[i / width] + x + i % width * lanes);
      }
    }
    const float* weights = job.weights;
    for (int input = 0; input < job.inputs; ++input, weights += Outputs) {
      Lane values[width];
      HWY_UNROLL(4) for (int i = 0; i < width; ++i) {
        values[i] = load_samples<Sample, 1>(job.rows[input] + start + i * lanes * sizeof(Sample));
      }
      HWY_UNROLL(16) for (int i = 0; i < Outputs * width; ++i) {
        Lane& sum = sums[i / width][i % width];
        sum = add_product(sum, values[i % width], weights[i / width]);
      }
    }
    HWY_UNROLL(16) for (int i = 0; i < Outputs * width; ++i) {
      store_lane(add_product(job.then.offset, sums[i / width][i % width], job.then.factor),
                 out[i / width] + x + i % width * lanes);
    }
  }
}

template <class Sample>
HWY_INLINE void sum_rows_of(const RowSums& sums, int count, float* const* outputs) {
  (sums.outputs == 1 ? sum_rows_as<Sample, 1> : sum_rows_as<Sample, row_group>)(sums, count, outputs);
}

inline void sum_rows(const RowSums& sums, int count, float* const* outputs) {
  if (sums.bytes == 1) return sum_rows_of<std::uint8_t>(sums, count, outputs);
  if (sums.bytes == 2) return sum_rows_of<std::uint16_t>(sums, count, outputs);
  sum_rows_of<float>(sums, count, outputs);
}

/// Adds the taps from `Distance` out to `radius`. `around` has the vectors from one before `row` on.
template <int Distance, int Width>
HWY_INLINE void add_taps([[maybe_unused]] const float* row, const Lane (&around)[Width + 2],
                         const float* weights, int radius, Lane (&sums)[Width]) {
  if (Distance > radius) return;
  const Lane weight = weights[Distance];
  HWY_UNROLL(4) for (int i = 0; i < Width; ++i) {
#if FRAMEFUSE_AVX512  // Each unaligned load would touch two cache lines.
    const auto from = [&]<int Start>(int first) HWY_ATTR -> Lane {
      if constexpr (Start % lanes == 0) return around[first + Start / lanes];
      return Vector{
          _mm512_castsi512_ps(_mm512_alignr_epi32(_mm512_castps_si512(around[first + 1].v.raw),
                                                  _mm512_castps_si512(around[first].v.raw), Start % lanes))};
    };
    const Lane pair =
        from.template operator()<lanes - Distance>(i) + from.template operator()<Distance>(i + 1);
#else
    const Lane pair = load_lane(row + i * lanes - Distance) + load_lane(row + i * lanes + Distance);
#endif
    sums[i] = add_product(sums[i], pair, weight);
  }
  if constexpr (Distance < max_convolution_radius)
    add_taps<Distance + 1, Width>(row, around, weights, radius, sums);
}

inline void convolve(const float* row, const float* weights, int radius, int count, float* out) {
  constexpr int width = 4;
  for (int x = 0; x < count; x += width * lanes) {
    Lane around[width + 2];
    Lane sums[width];
    HWY_UNROLL(6) for (int i = 0; i < width + 2; ++i) around[i] = load_lane(row + x + (i - 1) * lanes);
    HWY_UNROLL(4) for (int i = 0; i < width; ++i) sums[i] = around[i + 1] * weights[0];
    add_taps<1, width>(row + x, around, weights, radius, sums);
    HWY_UNROLL(4) for (int i = 0; i < width; ++i) store_lane(sums[i], out + x + i * lanes);
  }
}

inline void resample(const float* const* given, const Blocks& all, int count, float* const* outputs) {
  const Blocks blocks = all;
  const float* rows[row_group];
  std::copy_n(given, row_group, rows);
  const float* weights = blocks.weights;
  for (int x = 0; x < count; x += lanes) {
    const std::ptrdiff_t first = blocks.firsts[x / lanes] - blocks.origin;
    Lane sums[row_group] = {0.0F, 0.0F, 0.0F, 0.0F};
#if FRAMEFUSE_AVX512
    for (int start = 0; blocks.picks != nullptr && start < blocks.span; start += blocks.run) {
      Lane pairs[row_group][2];
      HWY_UNROLL(8) for (int i = 0; i < 2 * row_group; ++i) {
        pairs[i / 2][i % 2] = load_lane(rows[i / 2] + first + start + i % 2 * lanes);
      }
      auto picks = hn::LoadU(Integers(), blocks.picks + x);
      for (int left = std::min(blocks.run, blocks.span - start); left > 0; --left, weights += lanes) {
        HWY_UNROLL(4) for (int i = 0; i < row_group; ++i) {
          sums[i] = add_product(sums[i], pick(pairs[i][0], pairs[i][1], picks), load_lane(weights));
        }
        picks = hn::Add(picks, hn::Set(Integers(), 1));
      }
    }
#endif
    for (int step = 0; blocks.picks == nullptr && step < blocks.span; ++step, weights += lanes) {
      HWY_UNROLL(4) for (int i = 0; i < row_group; ++i) {
        sums[i] = add_product(sums[i], rows[i][first + step], load_lane(weights));
      }
    }
    HWY_UNROLL(4) for (int i = 0; i < row_group; ++i) store_lane(sums[i], outputs[i] + x);
  }
}

}  // namespace loops
