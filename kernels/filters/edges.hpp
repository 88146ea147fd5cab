namespace edges {

struct Sobel : common::FromSources {
  static constexpr const char* name = "edges::Sobel";
  static constexpr int reach = 1;
  static constexpr int rows = 4;

  static void apply(Lane* p, const Site& site, const Arguments& a) {
    Lane slopes[3];
    Lane sums[3];
    FRAMEFUSE_UNROLL
    for (int row = 0; row < 3; ++row) {
      const Lane left = read(a.sources[0], site, -1, row - 1);
      const Lane right = read(a.sources[0], site, 1, row - 1);
      slopes[row] = right - left;
      sums[row] = mul_add(read(a.sources[0], site, 0, row - 1), 2.0F, left + right);
    }
    const Lane across = mul_add(slopes[1], 2.0F, slopes[0] + slopes[2]);
    const Lane down = sums[2] - sums[0];
    p[0] = unit(root(mul_add(across, across, down * down)) * a.values[0]);
  }
};

using Ops = OpList<Sobel>;

#ifdef FRAMEFUSE_DESCRIBE
inline void lower(ChainBuilder& chain, const FilterSpec& filter) {
  common::remove_colour(chain);
  chain.apply<Sobel>({filter.number("gain")}, {0, -1, {chain.hold()[0]}});
}

inline FilterType describe() {
  return {
      "edges",
      "The size of luma's Sobel gradient, as gray.",
      {Parameter::number("gain", 1, 0, 20, "Scales it; at 0.25, a step from black to white is just white.")},
      lower};
}
#endif

}  // namespace edges
