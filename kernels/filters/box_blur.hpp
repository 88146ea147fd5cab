namespace box_blur {

using Ops = OpList<>;

#ifdef FRAMEFUSE_DESCRIBE
inline void lower(ChainBuilder& chain, const FilterSpec& filter) {
  const int radius = filter.integer("radius");
  const auto cores = [&](int channel) -> std::vector<Core> {
    const Grid grid = chain.grid(channel, chain.before());
    const auto width_on = [&](float spacing) { return (2.0 * radius + 1) / spacing; };
    const auto box = [&](float spacing) {
      return [width = width_on(spacing)](double distance) { return box_weight(distance, width); };
    };
    const auto near = [&](float spacing) {
      return half_kernel(static_cast<int>(std::ceil((width_on(spacing) - 1) / 2)), box(spacing));
    };
    const auto far = [&](bool vertical, int size, float spacing) {
      return make_resampling(vertical, size, size, 0, 1, width_on(spacing) / 2 + 0.499, box(spacing));
    };
    if (radius <= max_convolution_radius)
      return {Convolution{near(grid.lattice.spacing_x), near(grid.lattice.spacing_y)}};
    return {far(false, grid.size.width, grid.lattice.spacing_x),
            far(true, grid.size.height, grid.lattice.spacing_y)};
  };
  common::weighing_by_alpha(chain, [&] { chain.separable(cores); });
}

inline FilterType describe() {
  return {"box_blur",
          "The mean of a square, with the edges repeated.",
          {Parameter::integer("radius", 2, 1, 100, "Pixels from the centre to a side.")},
          lower};
}
#endif

}  // namespace box_blur
