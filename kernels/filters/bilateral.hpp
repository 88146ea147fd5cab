namespace bilateral {

struct Smooth : common::FromSources {
  static constexpr const char* name = "bilateral::Smooth";
  static constexpr int widest_reach = 16;
  enum { radius_x, radius_y, across, down, likeness };

  /// With `Columns` 0, the radius across is a value.
  template <int Columns>
  static Lane smoothed(const Site& site, const Arguments& a) {
    const float* v = a.values;
    const auto rows = static_cast<int>(v[radius_y]);
    const Lane centre = read(a.sources[0], site);
    Lane sum = 0.0F;
    Lane weights = 0.0F;
    for (int dy = -rows; dy <= rows; ++dy) {
      const float row_distance = static_cast<float>(dy * dy) * v[down];
      const auto add = [&](int dx) FRAMEFUSE_LAMBDA {
        const Lane change = read(a.sources[0], site, dx, dy) - centre;
        const Lane weight = falloff(
            mul_add(change * v[likeness], change, static_cast<float>(dx * dx) * v[across] + row_distance));
        sum = mul_add(change, weight, sum);
        weights = weights + weight;
      };
      if constexpr (Columns != 0) {
        FRAMEFUSE_UNROLL
        for (int dx = -Columns; dx <= Columns; ++dx) add(dx);
      } else {
        for (int columns = static_cast<int>(v[radius_x]), dx = -columns; dx <= columns; ++dx) add(dx);
      }
    }
    return centre + sum / weights;
  }

  static void apply(Lane* p, const Site& site, const Arguments& a) {
    const float columns = a.values[radius_x];
    p[0] = columns == 2 ? smoothed<2>(site, a) : columns == 3 ? smoothed<3>(site, a) : smoothed<0>(site, a);
  }
};

using Ops = OpList<Smooth>;

#ifdef FRAMEFUSE_DESCRIBE
inline void lower(ChainBuilder& chain, const FilterSpec& filter) {
  const auto steepness = [](double sigma) { return std::numbers::log2e / (2 * sigma * sigma); };
  common::filter_planes<Smooth>(chain, [&](int channel) -> std::vector<double> {
    const Lattice lattice = chain.grid(channel, chain.before()).lattice;
    const double across = filter.number("sigma") / lattice.spacing_x;
    const double down = filter.number("sigma") / lattice.spacing_y;
    return {std::ceil(2 * across), std::ceil(2 * down), steepness(across), steepness(down),
            steepness(filter.number("range"))};
  });
}

inline FilterType describe() {
  return {"bilateral",
          "Smooths each colour plane and keeps its edges.",
          {Parameter::number("sigma", 1.5, 0.3, 8,
                             "The blur's standard deviation, in pixels; it reaches twice as far."),
           Parameter::number("range", 0.1, 0.001, 1,
                             "That of the differences that count as alike, where 1 is black to white.")},
          lower};
}
#endif

}  // namespace bilateral
