// Per-sample loops over rows of floats. Included once for each instruction set, inside its namespace.
namespace loops {

/// a[0] b[0] a[1] b[1] ...
HWY_INLINE void interleave(Lane a, Lane b, Lane (&out)[2]) {
#if FRAMEFUSE_AVX512
  const __m512i low = _mm512_setr_epi32(0, 16, 1, 17, 2, 18, 3, 19, 4, 20, 5, 21, 6, 22, 7, 23);
  out[0] = pick(a, b, {low});
  out[1] = pick(a, b, {_mm512_add_epi32(low, _mm512_set1_epi32(8))});
#elif FRAMEFUSE_AVX2
  const Vector low = hn::InterleaveLower(Floats(), a.v, b.v);
  const Vector high = hn::InterleaveUpper(Floats(), a.v, b.v);
  out[0] = hn::ConcatLowerLower(Floats(), high, low);
  out[1] = hn::ConcatUpperUpper(Floats(), high, low);
#else
  HWY_ALIGN float both[2 * lanes];
  hn::StoreInterleaved2(a.v, b.v, Floats(), both);
  out[0] = load_lane(both);
  out[1] = load_lane(both + lanes);
#endif
}

HWY_INLINE Lane sum_pairs(Lane low, Lane high) {
#if HWY_TARGET == HWY_SCALAR
  return low + high;
#else
  return hn::Add(hn::ConcatEven(Floats(), high.v, low.v), hn::ConcatOdd(Floats(), high.v, low.v));
#endif
}

inline void zip(const float* a, const float* b, int count, float* out) {
  for (int x = 0; x < count; x += lanes) {
    Lane both[2];
    interleave(load_lane(a + x), load_lane(b + x), both);
    store_lane(both[0], out + 2 * x);
    store_lane(both[1], out + 2 * x + lanes);
  }
}

inline void average_pairs(const float* a, const float* b, int count, float* out) {
  for (int x = 0; x < count; x += lanes) {
    const Lane low = load_lane(a + 2 * x) + load_lane(b + 2 * x);
    const Lane high = load_lane(a + 2 * x + lanes) + load_lane(b + 2 * x + lanes);
    store_lane(sum_pairs(low, high) * 0.25F, out + x);
  }
}

inline void blend(const float* a, const float* b, float share_of_b, int count, float* out) {
  for (int x = 0; x < count; x += lanes)
    store_lane(add_product(load_lane(a + x) * (1 - share_of_b), load_lane(b + x), share_of_b), out + x);
}

inline void scale(float* row, Affine affine, int count) {
  if (affine.factor == 0) {  // The row may hold anything, NaN too.
    for (int x = 0; x < count; x += lanes) store_lane(affine.offset, row + x);
  } else {
    for (int x = 0; x < count; x += lanes)
      store_lane(mul_add(load_lane(row + x), affine.factor, affine.offset), row + x);
  }
}

/// A ColourMix in registers. Each result is rounded in the same steps as on the GPU.
struct Mixer {
  Lane m[12];

  HWY_INLINE explicit Mixer(const ColourMix& mix) {
    HWY_UNROLL(12) for (int i = 0; i < 12; ++i) m[i] = mix[i];
  }

  [[nodiscard]] HWY_INLINE Lane of_last_two(int row, Lane b, Lane c) const {
    return mul_add(b, m[4 * row + 1], mul_add(c, m[4 * row + 2], m[4 * row + 3]));
  }
  [[nodiscard]] HWY_INLINE Lane with_first(int row, Lane a, Lane rest) const {
    return mul_add(a, m[4 * row], rest);
  }
  [[nodiscard]] HWY_INLINE Lane of(int row, const Lane (&v)[3]) const {
    return with_first(row, v[0], of_last_two(row, v[1], v[2]));
  }
};

inline void mix(const float* const* inputs, const ColourMix& matrix, int count, float* const* outputs) {
  const Mixer mixer(matrix);
  const float* const in[] = {inputs[0], inputs[1], inputs[2]};
  float* const out[] = {outputs[0], outputs[1], outputs[2]};
  for (int x = 0; x < count; x += lanes) {
    const Lane v[] = {load_lane(in[0] + x), load_lane(in[1] + x), load_lane(in[2] + x)};
    HWY_UNROLL(3) for (int i = 0; i < 3; ++i) store_lane(mixer.of(i, v), out[i] + x);
  }
}

template <int Rows>
struct ColourRows {
  float* at[Rows][3];

  HWY_INLINE explicit ColourRows(const Strip* strips) {
    HWY_UNROLL(6) for (int i = 0; i < 3 * Rows; ++i) at[i / 3][i % 3] = strips[i / 3].channels[i % 3];
  }
};

template <int Rows>
void mix_rows_from_halves(const float* const* halves, const ColourMix& matrix, const Strip* strips) {
  const Mixer mixer(matrix);
  const ColourRows<Rows> rows(strips);
  const float* const in[] = {halves[0], halves[1]};
  for (std::ptrdiff_t x = 0, count = strips->count; x < count; x += 2 * lanes) {
    const Lane b = load_lane(in[0] + x / 2);
    const Lane c = load_lane(in[1] + x / 2);
    Lane rests[3][2];
    HWY_UNROLL(3) for (int i = 0; i < 3; ++i) {
      const Lane rest = mixer.of_last_two(i, b, c);
      interleave(rest, rest, rests[i]);
    }
    HWY_UNROLL(4) for (int part = 0; part < 2 * Rows; ++part) {
      const std::ptrdiff_t at = x + part % 2 * lanes;
      const Lane a = load_lane(rows.at[part / 2][0] + at);
      HWY_UNROLL(3) for (int i = 0; i < 3; ++i) {
        store_lane(mixer.with_first(i, a, rests[i][part % 2]), rows.at[part / 2][i] + at);
      }
    }
  }
}

inline void mix_from_halves(const float* const* halves, const ColourMix& matrix, const Strip* strips,
                            int rows) {
  (rows == 2 ? mix_rows_from_halves<2> : mix_rows_from_halves<1>)(halves, matrix, strips);
}

template <int Rows>
void mix_rows_to_halves(const Strip* strips, ColourMix matrix, float* const* halves) {
  for (const int factor : {4, 5, 6, 8, 9, 10}) matrix[factor] *= 0.5F / Rows;
  const Mixer mixer(matrix);
  const ColourRows<Rows> rows(strips);
  float* const out[] = {halves[0], halves[1]};
  for (std::ptrdiff_t x = 0, count = strips->count; x < count; x += 2 * lanes) {
    Lane columns[3][2];
    HWY_UNROLL(4) for (int part = 0; part < 2 * Rows; ++part) {
      const std::ptrdiff_t at = x + part % 2 * lanes;
      Lane v[3];
      HWY_UNROLL(3) for (int i = 0; i < 3; ++i) {
        v[i] = load_lane(rows.at[part / 2][i] + at);
        columns[i][part % 2] = part < 2 ? v[i] : columns[i][part % 2] + v[i];
      }
      store_lane(mixer.of(0, v), rows.at[part / 2][0] + at);
    }
    Lane sums[3];
    HWY_UNROLL(3) for (int i = 0; i < 3; ++i) sums[i] = sum_pairs(columns[i][0], columns[i][1]);
    store_lane(mixer.of(1, sums), out[0] + x / 2);
    store_lane(mixer.of(2, sums), out[1] + x / 2);
  }
}

inline void mix_to_halves(const Strip* strips, int rows, const ColourMix& matrix, float* const* halves) {
  (rows == 2 ? mix_rows_to_halves<2> : mix_rows_to_halves<1>)(strips, matrix, halves);
}

inline void follow_pieces([[maybe_unused]] const Pieces& pieces, [[maybe_unused]] int count,
                          [[maybe_unused]] float* row) {
#if FRAMEFUSE_AVX512
  static_assert(Pieces::count == 2 * lanes);
  Lane coefficients[Pieces::degree + 1][2];
  HWY_UNROLL(12) for (int i = 0; i < 2 * Pieces::degree + 2; ++i) {
    coefficients[i / 2][i % 2] = load_lane(&pieces.coefficients[i / 2][i % 2 * lanes]);
  }
  const Lane factor = pieces.first.factor;
  const Lane offset = pieces.first.offset;
  const auto follow = [&](const auto& warp) HWY_ATTR {
    constexpr int width = 4;  // Each step waits for the one before, so several take turns.
    for (int x = 0; x < count; x += width * lanes) {
      Lane places[width];
      hn::Vec<Integers> found[width];
      Lane sums[width];
      HWY_UNROLL(4) for (int i = 0; i < width; ++i) {
        const Lane place =
            warp(unit(mul_add(load_lane(row + x + i * lanes), factor, offset))) * Lane(Pieces::count);
        found[i] = as_integers(at_most(place, Pieces::count - 1));
        places[i] = place - hn::ConvertTo(Floats(), found[i]);
      }
      HWY_UNROLL(6) for (int order = Pieces::degree; order >= 0; --order) {
        HWY_UNROLL(4) for (int i = 0; i < width; ++i) {
          const Lane term = pick(coefficients[order][0], coefficients[order][1], found[i]);
          sums[i] = order == Pieces::degree ? term : mul_add(sums[i], places[i], term);
        }
      }
      HWY_UNROLL(4) for (int i = 0; i < width; ++i) store_lane(sums[i], row + x + i * lanes);
    }
  };
  if (pieces.of_fourth_root) return follow([](Lane value) HWY_ATTR { return root(root(value)); });
  follow([](Lane value) HWY_ATTR { return value; });
#endif
}

inline int to_steps(const float* row, float last, int count, int* steps) {
  auto sums = hn::Zero(Integers());
  for (int x = 0; x < count; x += lanes) {
    const auto found = nearest_step(load_lane(row + x), last);
    hn::StoreU(found, Integers(), steps + x);
    sums = hn::Add(sums,
                   x + lanes <= count ? found : hn::IfThenElseZero(hn::FirstN(Integers(), count - x), found));
  }
  return hn::GetLane(hn::SumOfLanes(Integers(), sums));
}

}  // namespace loops
