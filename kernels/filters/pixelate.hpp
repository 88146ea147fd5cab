namespace pixelate {

using Ops = OpList<>;

#ifdef FRAMEFUSE_DESCRIBE
/// Along one axis: to the mean of each block, and back. `block` is in samples, so it need not be whole.
inline std::array<Resampling, 2> means_and_back(bool vertical, int size, double block) {
  block = std::max(block, 1.0);
  const int blocks = static_cast<int>(std::ceil(size / block));
  Resampling means{vertical,
                   std::min(size, static_cast<int>(std::ceil(block)) + (block == std::floor(block) ? 0 : 1)),
                   {},
                   {}};
  means.weights.resize(static_cast<std::size_t>(means.taps) * blocks);
  for (int index = 0; index < blocks; ++index) {
    const double begin = index * block;
    const double width = std::min(block, size - begin);  // The last block takes only what is there.
    const int first = means.first.emplace_back(std::min(static_cast<int>(begin), size - means.taps));
    for (int tap = 0; tap < means.taps; ++tap) {
      means.weights[tap * blocks + index] =
          static_cast<float>(box_weight(first + tap + 0.5 - begin - width / 2, width) / width);
    }
  }
  return {means, make_resampling(vertical, blocks, size, 0.5 / block - 0.5, 1 / block, 0.5,
                                 [](double) { return 1; })};
}

inline void lower(ChainBuilder& chain, const FilterSpec& filter) {
  const auto cores = [&](int channel) -> std::vector<Core> {
    const auto [size, lattice] = chain.grid(channel, chain.before());
    const auto rows = means_and_back(true, size.height, filter.number("size") / lattice.spacing_y);
    const auto columns = means_and_back(false, size.width, filter.number("size") / lattice.spacing_x);
    return {rows[0], columns[0], columns[1], rows[1]};
  };
  common::weighing_by_alpha(chain, [&] { chain.separable(cores); });
}

inline FilterType describe() {
  return {"pixelate",
          "Gives each square block its mean colour.",
          {Parameter::integer("size", 16, 2, 1024, "A block's side, in pixels.")},
          lower};
}
#endif

}  // namespace pixelate
