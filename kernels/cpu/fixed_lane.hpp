// The vocabulary of arithmetic that only weighs and orders its sources' samples, on 8-bit codes in 16-bit
// fixed point: twice the lanes of floats, and no conversion. A sum of four samples fits. Included once for
// each instruction set, inside a namespace of its own.

namespace hn = hwy::HWY_NAMESPACE;
using Words = hn::CappedTag<std::int16_t, 32>;
using Codes = hn::Rebind<std::uint8_t, Words>;

struct Lane {
  hn::Vec<Words> v;

  Lane() = default;
  HWY_INLINE Lane(hn::Vec<Words> vector) : v(vector) {}
  /// For differences far below a code, such as 0.
  HWY_INLINE Lane(float /*negligible*/) : v(hn::Zero(Words())) {}
};

struct Site {
  std::ptrdiff_t column;
  int row;
  const FrameInfo* frame;
};

HWY_INLINE Lane operator+(Lane a, Lane b) { return hn::Add(a.v, b.v); }
HWY_INLINE Lane operator-(Lane a, Lane b) { return hn::Sub(a.v, b.v); }
/// For a `weight` from 0 to below 1.
HWY_INLINE Lane operator*(Lane a, float weight) {
  return hn::MulFixedPoint15(a.v, hn::Set(Words(), static_cast<std::int16_t>(weight * 32768)));
}
HWY_INLINE Lane at_most(Lane value, Lane bound) { return hn::Min(value.v, bound.v); }
HWY_INLINE Lane at_least(Lane value, Lane bound) { return hn::Max(value.v, bound.v); }
HWY_INLINE Lane magnitude(Lane value) { return hn::Abs(value.v); }
HWY_INLINE Lane if_less(Lane a, Lane b, Lane then, Lane otherwise) {
  return hn::IfThenElse(hn::Lt(a.v, b.v), then.v, otherwise.v);
}
HWY_INLINE bool any_less(Lane a, Lane b) { return !hn::AllFalse(Words(), hn::Lt(a.v, b.v)); }

HWY_INLINE Lane scaled_square(Lane difference, float gain, const Source& source) {
  // The square of the halves of a code, which is exact, in quarters of a code.
  const auto halves = hn::Min(hn::ShiftRight<fixed_bits - 1>(difference.v), hn::Set(Words(), 31));
  return Lane(hn::ShiftLeft<fixed_bits>(hn::Mul(halves, halves))) * (gain / 4 * source.samples->scale);
}

HWY_INLINE Lane read(const Source& source, const Site& site, int dx = 0, int dy = 0) {
  const View& view = source.samples->view;
  const char* row = view.data + std::clamp(site.row + dy, 0, view.height - 1) * view.row_stride;
  const auto codes = hn::LoadU(Codes(), reinterpret_cast<const std::uint8_t*>(row) + site.column + dx);
  return hn::ShiftLeft<fixed_bits>(hn::PromoteTo(Words(), codes));
}

HWY_INLINE void store_lane(Lane value, std::uint8_t* to) {
  // Ties go to even, as from floats.
  const auto odd = hn::And(hn::ShiftRight<fixed_bits>(value.v), hn::Set(Words(), 1));
  const auto raised = hn::Add(hn::Add(value.v, odd), hn::Set(Words(), (1 << (fixed_bits - 1)) - 1));
  hn::StoreU(hn::DemoteTo(Codes(), hn::ShiftRight<fixed_bits>(raised)), Codes(), to);
}

HWY_INLINE void store_lane(Lane value, std::int16_t* to) {
  hn::StoreU(hn::Add(value.v, hn::Set(Words(), fixed_bias)), Words(), to);
}

template <class Op, class Stored>
FRAMEFUSE_FLATTEN void run_rows(const FixedRows& given) {
  constexpr int step = hn::MaxLanes(Words());
  // Copies, which the stores are known not to change.
  const FixedRows rows = given;
  Source sources[max_fixed_sources];
  HWY_UNROLL(4) for (int i = 0; i < max_fixed_sources; ++i) sources[i] = {&rows.samples[i], 1, 1};
  for (int y = rows.top; y < rows.bottom; ++y) {
    auto* out = reinterpret_cast<Stored*>(rows.to.data + y * rows.to.row_stride);
    // Only from a loop that it knows to be long does GCC move what is done under a condition.
    for (int next = 0; __builtin_expect_with_probability(next < rows.to.width, true, 0.999); next += step) {
      const int x = std::min(next, rows.to.width - step);
      Lane result;
      Op::apply(&result, {x, y, &rows.frame}, {.values = rows.values.data(), .sources = sources});
      store_lane(result, out + x);
    }
  }
}

template <class Op>
void run_op(const FixedRows& rows) {
  (rows.to.column_stride == 1 ? run_rows<Op, std::uint8_t> : run_rows<Op, std::int16_t>)(rows);
}
