namespace lut {

/// Tetrahedral: from a cell's dark corner to its bright one, along its edges in the order of the fractions.
struct Cube : common::OfColour {
  static constexpr const char* name = "lut::Cube";
  enum { size, gains, lifts = gains + 3 };

  static void apply(Lane* p, const Site& /*site*/, const Arguments& a) {
    const float side = a.values[size];
    const float strides[] = {1, side, side * side};
    Lane corner = 0.0F;
    Lane f[3];
    FRAMEFUSE_UNROLL
    for (int c = 0; c < 3; ++c) {
      const Lane place = unit(mul_add(p[c], a.values[gains + c], a.values[lifts + c])) * (side - 1);
      const Lane cell = at_most(round_down(place), side - 2);
      f[c] = place - cell;
      corner = mul_add(cell, strides[c], corner);
    }
    const Lane most = at_least(at_least(f[0], f[1]), f[2]);
    const Lane least = at_most(at_most(f[0], f[1]), f[2]);
    const Lane middle = f[0] + f[1] + f[2] - most - least;
    const Lane first_step = if_less(f[0], most, if_less(f[1], most, strides[2], strides[1]), strides[0]);
    const Lane last_step = if_less(least, f[2], if_less(least, f[1], strides[0], strides[1]), strides[2]);
    const Lane far = corner + (strides[0] + strides[1] + strides[2]);
    const Lane corners[] = {corner, corner + first_step, far - last_step, far};
    const Lane weights[] = {Lane(1.0F) - most, most - middle, middle - least, least};
    p[0] = p[1] = p[2] = 0.0F;
    FRAMEFUSE_UNROLL
    for (int i = 0; i < 4; ++i) {
      Lane colour[3];
      colour_entry(a.table, corners[i], colour);
      FRAMEFUSE_UNROLL
      for (int c = 0; c < 3; ++c) p[c] = mul_add(colour[c], weights[i], p[c]);
    }
  }
};

using Ops = OpList<Cube>;

#ifdef FRAMEFUSE_DESCRIBE
inline void declare(FilterSpec& filter, const Origin& /*origin*/) {
  const std::string& path = filter.text("file");
  if (path.empty()) throw KeyError(filter, "file", "must name a .cube file");
  std::error_code error;
  static_cast<void>(std::filesystem::file_size(path, error));  // Also refuses folders, pipes and devices.
  std::ifstream text;
  if (!error) text.open(path, std::ios::binary);
  if (!error && !text) error.assign(errno, std::generic_category());
  if (error)
    throw KeyError(filter, "file", fmt::format("names {}, which cannot be read: {}", path, error.message()));
  filter.data = parse_cube(text, path);
}

inline void map_range(ChainBuilder& chain, double gain, double lift) {
  Matrix matrix;
  for (int channel = 0; channel < 3; ++channel) {
    matrix.rows[channel][channel] = gain;
    matrix.rows[channel][4] = lift;
  }
  chain.transform(matrix);
}

inline void lower(ChainBuilder& chain, const FilterSpec& filter) {
  const auto& file = std::any_cast<const CubeFile&>(filter.data);
  const auto gain = [](const CubeFile::Table& table, int c) {
    return 1 / (table.highest[c] - table.lowest[c]);
  };
  const auto lift = [&](const CubeFile::Table& table, int c) { return -table.lowest[c] * gain(table, c); };
  chain.use_rgb();
  if (file.takes_video_range) map_range(chain, 876 / 1023.0, 64 / 1023.0);
  for (int c = 0; c < 3 && file.curves.size > 0; ++c) {
    const auto curve = std::make_shared<std::vector<float>>();
    for (int index = 0; index < file.curves.size; ++index)
      curve->push_back((*file.curves.entries)[4 * index + c]);
    chain.apply<common::Curve<false>>({file.curves.size - 1.0, gain(file.curves, c), lift(file.curves, c)},
                                      {c, chain.table(curve)});
  }
  if (const CubeFile::Table& cube = file.cube; cube.size > 0) {
    chain.apply<Cube>({1.0 * cube.size, gain(cube, 0), gain(cube, 1), gain(cube, 2), lift(cube, 0),
                       lift(cube, 1), lift(cube, 2)},
                      {0, chain.table(cube.entries)});
  }
  if (file.gives_video_range) map_range(chain, 1023 / 876.0, -64 / 876.0);
}

inline FilterType describe() {
  return {"lut",
          "Applies a colour look-up table, with tetrahedral interpolation.",
          {Parameter::string("file", Parameter::Kind::path,
                             "A 1D or 3D .cube file, as Resolve and Adobe write it.")},
          lower,
          declare,
          common::may_add_colour};
}
#endif

}  // namespace lut
