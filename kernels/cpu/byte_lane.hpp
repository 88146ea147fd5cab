// The vocabulary of arithmetic that only orders its source's samples, on a vector of 8-bit codes. Wider ones
// than 32 are slower: each neighbour touches two cache lines. Included once for each instruction set, inside
// a namespace of its own.

namespace hn = hwy::HWY_NAMESPACE;
using Bytes = hn::CappedTag<std::uint8_t, 32>;

struct Lane {
  hn::Vec<Bytes> v;

  Lane() = default;
  HWY_INLINE Lane(hn::Vec<Bytes> vector) : v(vector) {}
};

struct Site {
  const std::uint8_t* const* rows;  ///< Points to its own.
  std::ptrdiff_t column;
};

HWY_INLINE Lane at_most(Lane value, Lane bound) { return hn::Min(value.v, bound.v); }
HWY_INLINE Lane at_least(Lane value, Lane bound) { return hn::Max(value.v, bound.v); }
HWY_INLINE Lane read(const Source& /*source*/, const Site& site, int dx, int dy) {
  return hn::LoadU(Bytes(), site.rows[dy] + site.column + dx);
}

template <class Op>
FRAMEFUSE_FLATTEN void run_op(const std::uint8_t* const* given, int begin, int end, std::uint8_t* out,
                              Ahead ahead) {
  static_assert(Op::reach <= widest_byte_reach);
  constexpr int step = hn::MaxLanes(Bytes());
  const std::uint8_t* rows[2 * Op::reach + 1];
  HWY_UNROLL(7) for (int i = 0; i <= 2 * Op::reach; ++i) rows[i] = given[i];
  const Source source;
  for (int next = begin / step * step; next < end; next += step) {
    const int x = std::clamp(next, begin, end - step);
    single::prefetch(rows[2 * Op::reach] + x, ahead.from);
    single::prefetch(out + x, ahead.to);
    Lane result;
    Op::apply(&result, {rows + Op::reach, x}, {.sources = &source});
    hn::StoreU(result.v, Bytes(), out + x);
  }
}
