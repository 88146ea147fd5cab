// Arithmetic on one Highway vector; portable/scalar_lane.hpp states the contracts.
// Included once for each instruction set, inside its namespace.

namespace hn = hwy::HWY_NAMESPACE;
using Floats = hn::CappedTag<float, 16>;
using Integers = hn::RebindToSigned<Floats>;
using Vector = hn::Vec<Floats>;
inline constexpr int lanes = hn::MaxLanes(Floats());

struct Lane {
  Vector v;

  Lane() = default;
  HWY_INLINE Lane(Vector vector) : v(vector) {}
  HWY_INLINE Lane(float value) : v(hn::Set(Floats(), value)) {}
};

HWY_INLINE Lane operator+(Lane a, Lane b) { return hn::Add(a.v, b.v); }
HWY_INLINE Lane operator-(Lane a, Lane b) { return hn::Sub(a.v, b.v); }
HWY_INLINE Lane operator*(Lane a, Lane b) { return hn::Mul(a.v, b.v); }
HWY_INLINE Lane operator/(Lane a, Lane b) { return hn::Div(a.v, b.v); }
HWY_INLINE Lane load_lane(const float* from) { return hn::LoadU(Floats(), from); }
HWY_INLINE void store_lane(Lane lane, float* to) {
#if FRAMEFUSE_AVX512  // Highway's store would hide from GCC that `to` is restricted.
  _mm512_storeu_ps(to, lane.v.raw);
#elif FRAMEFUSE_AVX2
  _mm256_storeu_ps(to, lane.v.raw);
#else
  hn::StoreU(lane.v, Floats(), to);
#endif
}

HWY_INLINE Lane lane_numbers() {
  static constexpr float numbers[] = {0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13, 14, 15};
  return load_lane(numbers);
}

/// These two round once on every instruction set, so that a pixel lands in the same bin of a histogram on
/// all.
HWY_INLINE float fused(float a, float b, float c) {
  return HWY_NATIVE_FMA ? __builtin_fmaf(a, b, c) : static_cast<float>(static_cast<double>(a) * b + c);
}
HWY_INLINE Lane mul_add(Lane a, Lane b, Lane c) {
#if HWY_NATIVE_FMA
  return hn::MulAdd(a.v, b.v, c.v);
#else
  float parts[3][lanes];
  store_lane(a, parts[0]);
  store_lane(b, parts[1]);
  store_lane(c, parts[2]);
  for (int i = 0; i < lanes; ++i) parts[0][i] = fused(parts[0][i], parts[1][i], parts[2][i]);
  return load_lane(parts[0]);
#endif
}

/// Rounds once or twice, whichever is faster.
HWY_INLINE Lane add_product(Lane sum, Lane a, Lane b) { return hn::MulAdd(a.v, b.v, sum.v); }

#if FRAMEFUSE_AVX512
/// From the lanes of `low` and then those of `high`.
HWY_INLINE Lane pick(Lane low, Lane high, hn::Vec<Integers> index) {
  return Vector{_mm512_permutex2var_ps(low.v.raw, index.raw, high.v.raw)};
}
#endif

HWY_INLINE Lane at_most(Lane value, Lane bound) { return hn::Min(value.v, bound.v); }
HWY_INLINE Lane at_least(Lane value, Lane bound) { return hn::Max(value.v, bound.v); }

HWY_INLINE Lane unit(Lane value) { return at_most(at_least(value, 0.0F), 1.0F); }
HWY_INLINE Lane quotient(Lane a, Lane b) { return a / b; }
HWY_INLINE Lane magnitude(Lane value) { return hn::Abs(value.v); }
HWY_INLINE Lane round_down(Lane value) { return hn::Floor(value.v); }
HWY_INLINE Lane root(Lane value) {
#if FRAMEFUSE_AVX512  // An estimate and one of Newton's steps: Intel's own root takes four times as long.
  const Lane inverse = Vector{_mm512_rsqrt14_ps(at_least(value, 1e-37F).v.raw)};
  const Lane estimate = value * inverse;
  return add_product(estimate, hn::NegMulAdd(estimate.v, estimate.v, value.v), inverse * 0.5F);
#else
  return hn::Sqrt(value.v);
#endif
}
HWY_INLINE Lane if_less(Lane a, Lane b, Lane then, Lane otherwise) {
  return hn::IfThenElse(hn::Lt(a.v, b.v), then.v, otherwise.v);
}
HWY_INLINE bool any_less(Lane a, Lane b) { return !hn::AllFalse(Floats(), hn::Lt(a.v, b.v)); }

HWY_INLINE Lane falloff(Lane value) {
  // 2 to a whole power, times a polynomial for the rest.
#if FRAMEFUSE_AVX512
  const Lane exponent = at_least(Vector{-value.v.raw}, -100.0F);
  const Lane rest = Vector{_mm512_reduce_ps(exponent.v.raw, _MM_FROUND_TO_NEG_INF | _MM_FROUND_NO_EXC)};
  Lane series = 1.3534167e-2F;
  HWY_UNROLL(4)
  for (const float term : {5.2011464e-2F, 0.24144275F, 0.69300383F, 1.0000026F})
    series = add_product(term, series, rest);
  return Vector{_mm512_scalef_ps(series.v.raw, exponent.v.raw)};
#else
  const Lane exponent = at_least(Lane(0.0F) - value, -100.0F);
  const Lane biased = exponent + (12582912.0F + 127);
  const Lane rest = exponent - (biased - (12582912.0F + 127));
  Lane series = 1.3333558e-3F;
  HWY_UNROLL(5)
  for (const float term : {9.6181291e-3F, 5.5504109e-2F, 0.24022651F, 0.69314718F, 1.0F})
    series = add_product(term, series, rest);
  return series * hn::BitCast(Floats(), hn::ShiftLeft<23>(hn::BitCast(Integers(), biased.v)));
#endif
}

HWY_INLINE Lane power(Lane base, float exponent) {
  const Lane logarithm = Lane(hn::Log(Floats(), base.v)) * exponent;
  return hn::Exp(Floats(), at_most(at_least(logarithm, -80.0F), 80.0F).v);
}

HWY_INLINE hn::Vec<Integers> nearest_step(Lane value, float last) {
  // Adding 2^23 rounds ties to even on every instruction set, and leaves the result in the low bits.
  const Lane biased = mul_add(unit(value), last, 8388608.0F);
  return hn::And(hn::BitCast(Integers(), biased.v), hn::Set(Integers(), 0x7FFFFF));
}

/// Of a whole number that an int holds.
HWY_INLINE hn::Vec<Integers> as_integers(Lane whole) {
#if FRAMEFUSE_AVX512
  return {_mm512_cvttps_epi32(whole.v.raw)};
#else
  return hn::ConvertTo(Integers(), whole.v);
#endif
}

HWY_INLINE Lane entry(const float* table, Lane index) {
  return hn::GatherIndex(Floats(), table, as_integers(index));
}

HWY_INLINE void colour_entry(const float* table, Lane index, Lane (&colour)[3]) {
#if HWY_TARGET == HWY_SCALAR
  for (int channel = 0; channel < 3; ++channel) colour[channel] = entry(table + channel, index * 4.0F);
#else
  // One load for each entry and a transposition take a third of the loads of three gathers.
  HWY_ALIGN std::uint32_t starts[lanes];
  hn::Store(hn::BitCast(hn::RebindToUnsigned<Floats>(), as_integers(index * 4.0F)),
            hn::RebindToUnsigned<Floats>(), starts);
  asm("" : "+m"(starts));  // Loading them is cheaper than taking them out of the register.
  Vector entries[4];
  HWY_UNROLL(4) for (int i = 0; i < 4; ++i) {
    entries[i] = hn::LoadDup128(Floats(), table + starts[lanes - 4 + i]);
    HWY_UNROLL(3) for (int first = lanes - 8; first >= 0; first -= 4) {
      entries[i] = hn::IfThenElse(hn::FirstN(Floats(), first + 4),
                                  hn::LoadDup128(Floats(), table + starts[first + i]), entries[i]);
    }
  }
  const Vector low[] = {hn::InterleaveLower(Floats(), entries[0], entries[2]),
                        hn::InterleaveLower(Floats(), entries[1], entries[3])};
  colour[0] = hn::InterleaveLower(Floats(), low[0], low[1]);
  colour[1] = hn::InterleaveUpper(Floats(), low[0], low[1]);
  colour[2] = hn::InterleaveLower(Floats(), hn::InterleaveUpper(Floats(), entries[0], entries[2]),
                                  hn::InterleaveUpper(Floats(), entries[1], entries[3]));
#endif
}

HWY_INLINE Lane look_up(const float* table, Lane value, float last) {
  return hn::GatherIndex(Floats(), table, nearest_step(value, last));
}
