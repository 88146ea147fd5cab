namespace convolve {

/// The table holds the weights row by row. With `Side` 0, the side is a value.
template <int Side>
struct Sum : common::FromSources {
  static constexpr const char* name = Side == 3   ? "convolve::Sum<3>"
                                      : Side == 5 ? "convolve::Sum<5>"
                                                  : "convolve::Sum<0>";
  static constexpr int rows = Side == 0 ? 1 : 4;
  static constexpr int reach = Side == 0 ? -1 : Side / 2;
  static constexpr int widest_reach = Side == 0 ? 7 : reach;
  enum { bias, given_side };

  static void apply(Lane* p, const Site& site, const Arguments& a) {
    const int side = Side != 0 ? Side : static_cast<int>(a.values[given_side]);
    Lane sum = a.values[bias];
    const auto add = [&](int row, int column) FRAMEFUSE_LAMBDA {
      sum = mul_add(read(a.sources[0], site, column - side / 2, row - side / 2), a.table[row * side + column],
                    sum);
    };
    if constexpr (Side != 0) {
      FRAMEFUSE_UNROLL
      for (int row = 0; row < Side; ++row) {
        FRAMEFUSE_UNROLL
        for (int column = 0; column < Side; ++column) add(row, column);
      }
    } else {
      for (int row = 0; row < side; ++row) {
        for (int column = 0; column < side; ++column) add(row, column);
      }
    }
    p[0] = sum;
  }
};

using Ops = OpList<Sum<3>, Sum<5>, Sum<0>>;

#ifdef FRAMEFUSE_DESCRIBE
inline constexpr int largest_side = 15;

inline int side_of(std::size_t count) { return static_cast<int>(std::lround(std::sqrt(count))); }

inline void declare(FilterSpec& filter, const Origin& /*origin*/) {
  std::vector<double> weights;
  for (const Number& number : parse_numbers(filter, "matrix"))
    weights.push_back(number.value / (number.percent ? 100 : 1));
  const int side = side_of(weights.size());
  if (side * side != std::ssize(weights) || side % 2 == 0 || side > largest_side) {
    throw KeyError(filter, "matrix",
                   fmt::format("must be a square with an odd side up to {}, such as 0 -1 0 | -1 5 -1 | 0 -1 "
                               "0, and has {} numbers. In an INI file, ; starts a comment",
                               largest_side, weights.size()));
  }
  filter.data = weights;
}

inline void lower(ChainBuilder& chain, const FilterSpec& filter) {
  const auto& weights = std::any_cast<const std::vector<double>&>(filter.data);
  const double sum = std::accumulate(weights.begin(), weights.end(), 0.0);
  const double divisor = filter.number("divisor") != 0 ? filter.number("divisor")
                         : std::abs(sum) > 1e-6        ? sum
                                                       : 1;
  const auto scaled = std::make_shared<std::vector<float>>();
  for (const double weight : weights) scaled->push_back(static_cast<float>(weight / divisor));
  const int side = side_of(weights.size());
  const auto values = [&](int channel) {
    return std::vector<double>{chain.is_rgb() || channel == 0 ? filter.number("bias") : 0, 1.0 * side};
  };
  const auto filter_with = side == 3   ? common::filter_planes<Sum<3>>
                           : side == 5 ? common::filter_planes<Sum<5>>
                                       : common::filter_planes<Sum<0>>;
  filter_with(chain, values, chain.table(scaled));
}

inline FilterType describe() {
  return {"convolve",
          "Weighs each sample's neighbours by your matrix, in each colour plane.",
          {Parameter::string("matrix", Parameter::Kind::text,
                             "The weights row by row as they lie on the picture; | may part the rows.",
                             "0 -1 0 | -1 5 -1 | 0 -1 0"),
           Parameter::number("divisor", 0, 0, 1e6,
                             "Divides the sum; 0 takes the sum of the weights, or 1 where that is zero."),
           Parameter::number("bias", 0, -1, 1, "Added afterwards; 0.5 is middle gray.")},
          lower,
          declare};
}
#endif

}  // namespace convolve
