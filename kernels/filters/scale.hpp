namespace scale {

using Ops = OpList<>;

#ifdef FRAMEFUSE_DESCRIBE
inline double aspect_of(const PictureFacts& facts) {
  return facts.width * facts.signal.pixel_aspect / facts.height;
}

inline void reshape(PictureFacts& facts, const FilterSpec& filter) {
  int width = filter.integer("width");
  int height = filter.integer("height");
  const double aspect = aspect_of(facts);
  const auto even = [](double side) {
    return 2 * static_cast<int>(std::clamp(std::round(side / 2), 1.0, 1e6));
  };
  if (width == 0 && height == 0) height = facts.height;
  if (width == 0) {
    width = height == facts.height && facts.signal.pixel_aspect == 1 ? facts.width : even(height * aspect);
  } else if (height == 0) {
    height = width == facts.width && facts.signal.pixel_aspect == 1 ? facts.height : even(width / aspect);
  } else if (filter.text("mode") == "fit") {
    std::tie(width, height) =
        std::pair(std::min(width, even(height * aspect)), std::min(height, even(width / aspect)));
  }
  facts.width = width;
  facts.height = height;
  facts.signal.pixel_aspect = 1;
}

/// `step` is the input's samples for each of the output's.
inline Resampling resampling(const std::string& method, bool vertical, int inputs, int outputs, double origin,
                             double step) {
  const auto with = [&](double reach, const std::function<double(double)>& weight) {
    return make_resampling(vertical, inputs, outputs, origin, step, reach, weight);
  };
  if (method == "nearest" || (step == 1 && origin == std::round(origin)))
    return with(0.5, [](double) { return 1; });
  if (method == "area")
    return with(step / 2 + 0.5, [&](double distance) { return box_weight(distance, step); });
  const double width = std::max(step, 1.0);  // Shrinking widens the kernel, against aliasing.
  const double lobes = method == "bilinear" ? 1 : method == "bicubic" ? 2 : 3;
  return with(lobes * width, [&](double distance) {
    const double x = std::abs(distance) / width;
    const double angle = std::numbers::pi * x;
    if (x >= lobes) return 0.0;
    if (lobes == 1) return 1 - x;
    if (lobes == 2)
      return x < 1 ? (1.5 * x - 2.5) * x * x + 1 : ((2.5 - 0.5 * x) * x - 4) * x + 2;  // Catmull-Rom.
    return x < 1e-9 ? 1 : 3 * std::sin(angle) * std::sin(angle / 3) / (angle * angle);
  });
}

inline void lower(ChainBuilder& chain, const FilterSpec& filter) {
  const PictureFacts& from = chain.before();
  const PictureFacts& to = chain.after();
  if (from.width == to.width && from.height == to.height && filter.text("mode") != "fill") return;
  // The share of the input's width and height that is shown.
  const double wider = filter.text("mode") == "fill" ? aspect_of(from) / aspect_of(to) : 1;
  const double shown_x = std::min(1.0, 1 / wider);
  const double shown_y = std::min(1.0, wider);
  const auto cores = [&](int channel) -> std::vector<Core> {
    const Grid input = chain.grid(channel, from);
    const Size output = chain.grid(channel, to).size;
    const auto axis = [&](bool vertical, int inputs, int outputs, int pixels_in, int pixels_out, double shown,
                          double origin, double spacing) {
      const double step = pixels_in * shown / pixels_out;
      const double first = (pixels_in * (1 - shown) / 2 + origin * step - origin) / spacing;
      return resampling(filter.text("method"), vertical, inputs, outputs, first, step);
    };
    Core across = axis(false, input.size.width, output.width, from.width, to.width, shown_x,
                       input.lattice.origin_x, input.lattice.spacing_x);
    Core down = axis(true, input.size.height, output.height, from.height, to.height, shown_y,
                     input.lattice.origin_y, input.lattice.spacing_y);
    // Filtering across costs more, so it is done where there are fewer rows.
    if (to.height <= from.height) return {down, across};
    return {across, down};
  };
  common::weighing_by_alpha(chain, [&] { chain.separable(cores); });
}

inline FilterType describe() {
  return {
      .name = "scale",
      .help = "Resizes the picture, to square pixels.",
      .parameters = {common::side("width", "In pixels; 0 keeps the aspect, to an even number."),
                     common::side("height", "In pixels; 0 keeps the aspect, to an even number."),
                     Parameter::choice("mode", {"stretch", "fit", "fill"},
                                       "With both sides given: distort to that size, shrink to fit inside "
                                       "it, or cover it and cut the rest."),
                     Parameter::choice("method", {"lanczos", "bicubic", "bilinear", "area", "nearest"},
                                       "How samples are weighed; all but nearest filter against aliasing.")},
      .lower = lower,
      .reshape = reshape,
      .takes_scope = false};
}
#endif

}  // namespace scale
