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

struct Site {
  int column;  ///< Of the first lane.
  int row;
  Lane x;
  float y;
  const FrameInfo* frame;
};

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

HWY_INLINE Lane unit(Lane value) { return at_most(at_least(value, 0.0F), 1.0F); }
HWY_INLINE Lane quotient(Lane a, Lane b) { return a / b; }
HWY_INLINE Lane magnitude(Lane value) { return hn::Abs(value.v); }
HWY_INLINE Lane round_down(Lane value) { return hn::Floor(value.v); }
HWY_INLINE Lane root(Lane value) { return hn::Sqrt(value.v); }
HWY_INLINE Lane if_less(Lane a, Lane b, Lane then, Lane otherwise) {
  return hn::IfThenElse(hn::Lt(a.v, b.v), then.v, otherwise.v);
}
HWY_INLINE bool any_less(Lane a, Lane b) { return !hn::AllFalse(Floats(), hn::Lt(a.v, b.v)); }

HWY_INLINE bool any_less_or_gpu(Lane a, Lane b) { return any_less(a, b); }

HWY_INLINE Lane falloff(Lane value) {
  // 2 to the nearest whole power, times a short series for the rest.
  const Lane exponent = at_least(Lane(0.0F) - value, -100.0F);
  const Lane biased = exponent + (12582912.0F + 127);
  const Lane rest = exponent - (biased - (12582912.0F + 127));
  Lane series = 1.3333558e-3F;
  for (const float term : {9.6181291e-3F, 5.5504109e-2F, 0.24022651F, 0.69314718F, 1.0F})
    series = hn::MulAdd(series.v, rest.v, Lane(term).v);
  return series * hn::BitCast(Floats(), hn::ShiftLeft<23>(hn::BitCast(Integers(), biased.v)));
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

HWY_INLINE Lane entry(const float* table, Lane index) {
  return hn::GatherIndex(Floats(), table, hn::ConvertTo(Integers(), index.v));
}

HWY_INLINE void colour_entry(const float* table, Lane index, Lane (&colour)[3]) {
  HWY_UNROLL(3)
  for (int channel = 0; channel < 3; ++channel) colour[channel] = entry(table + channel, index * 4.0F);
}

HWY_INLINE Lane look_up(const float* table, Lane value, float last) {
  return hn::GatherIndex(Floats(), table, nearest_step(value, last));
}
