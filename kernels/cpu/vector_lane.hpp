// The vocabulary of filters' arithmetic on a Highway vector; portable/scalar_lane.hpp states the contracts.
// Included once for each instruction set, inside its namespace.

namespace hn = hwy::HWY_NAMESPACE;
using Floats = hn::CappedTag<float, 16>;
using Integers = hn::RebindToSigned<Floats>;
using Vector = hn::Vec<Floats>;
inline constexpr int lanes = hn::MaxLanes(Floats());

struct Lane {
  Vector v;

  HWY_INLINE Lane() : v(hn::Zero(Floats())) {}
  HWY_INLINE Lane(Vector vector) : v(vector) {}
  HWY_INLINE Lane(float value) : v(hn::Set(Floats(), value)) {}
};
using Channels = Lane[4];

HWY_INLINE Lane operator+(Lane a, Lane b) { return hn::Add(a.v, b.v); }
HWY_INLINE Lane operator-(Lane a, Lane b) { return hn::Sub(a.v, b.v); }
HWY_INLINE Lane operator*(Lane a, Lane b) { return hn::Mul(a.v, b.v); }
HWY_INLINE Lane operator/(Lane a, Lane b) { return hn::Div(a.v, b.v); }
HWY_INLINE Lane load_lane(const float* from) { return hn::LoadU(Floats(), from); }
HWY_INLINE void store_lane(Lane lane, float* to) { hn::StoreU(lane.v, Floats(), to); }

/// Rounds once on every instruction set, so that a pixel lands in the same bin of a histogram on all.
HWY_INLINE Lane mul_add(Lane a, Lane b, Lane c) {
#if HWY_TARGET == HWY_SSE4 || HWY_TARGET == HWY_SCALAR || HWY_TARGET == HWY_EMU128
  float parts[3][lanes];
  store_lane(a, parts[0]);
  store_lane(b, parts[1]);
  store_lane(c, parts[2]);
  for (int i = 0; i < lanes; ++i) {
    parts[0][i] = static_cast<float>(static_cast<double>(parts[0][i]) * parts[1][i] + parts[2][i]);
  }
  return load_lane(parts[0]);
#else
  return hn::MulAdd(a.v, b.v, c.v);
#endif
}

HWY_INLINE Lane at_most(Lane value, Lane bound) { return hn::Min(value.v, bound.v); }
HWY_INLINE Lane at_least(Lane value, Lane bound) { return hn::Max(value.v, bound.v); }

HWY_INLINE Lane power(Lane base, float exponent) {
  const Lane logarithm = Lane(hn::Log(Floats(), base.v)) * exponent;
  return hn::Exp(Floats(), at_most(at_least(logarithm, -80.0F), 80.0F).v);
}

HWY_INLINE hn::Vec<Integers> nearest_step(Lane value, float last) {
  // Adding 2^23 rounds ties to even on every instruction set, and leaves the result in the low bits.
  const Lane biased = mul_add(at_most(at_least(value, 0.0F), 1.0F), last, 8388608.0F);
  return hn::And(hn::BitCast(Integers(), biased.v), hn::Set(Integers(), 0x7FFFFF));
}

HWY_INLINE Lane look_up(const float* table, Lane value, float last) {
  return hn::GatherIndex(Floats(), table, nearest_step(value, last));
}
