namespace rotate {

using Ops = OpList<>;

#ifdef FRAMEFUSE_DESCRIBE
inline void declare(FilterSpec& filter, const Origin& /*origin*/) {
  filter.data = parse_colour(filter, "color");
}

/// From 0 to 3, where the turn only moves whole pixels.
inline std::optional<int> quarters_of(const FilterSpec& filter) {
  if (std::fmod(filter.number("angle"), 90) != 0) return std::nullopt;
  const int quarters = (filter.integer("angle") / 90 + 4) % 4;
  return quarters % 2 == 1 && filter.text("size") == "keep" ? std::nullopt : std::optional(quarters);
}

inline double radians_of(const FilterSpec& filter) { return filter.number("angle") * std::numbers::pi / 180; }

inline void reshape(PictureFacts& facts, const FilterSpec& filter) {
  double& aspect = facts.signal.pixel_aspect;
  common::note_colour(facts, std::any_cast<Rgba>(filter.data));
  if (const auto quarters = quarters_of(filter)) {
    if (*quarters % 2 == 0) return;
    std::swap(facts.width, facts.height);
    aspect = 1 / aspect;
  } else if (filter.text("size") == "expand") {
    const double cosine = std::abs(std::cos(radians_of(filter)));
    const double sine = std::abs(std::sin(radians_of(filter)));
    const auto even = [](double side) { return 2 * static_cast<int>(std::ceil(side / 2)); };
    std::tie(facts.width, facts.height) =
        std::pair(even(facts.width * cosine + facts.height * sine / aspect),
                  even(facts.width * sine * aspect + facts.height * cosine));
  }
}

inline void lower(ChainBuilder& chain, const FilterSpec& filter) {
  const PictureFacts& from = chain.before();
  const PictureFacts& to = chain.after();
  if (const auto quarters = quarters_of(filter)) {
    return common::reframe(chain, {{0, 0, {from.width, from.height}},
                                   {*quarters >= 2, *quarters == 1 || *quarters == 2, *quarters % 2 == 1}});
  }
  // The turn is of the picture as it is shown, about its centre.
  const double cosine = std::cos(radians_of(filter));
  const double across = std::sin(radians_of(filter)) / from.signal.pixel_aspect;
  const double down = -std::sin(radians_of(filter)) * from.signal.pixel_aspect;
  common::warp(chain,
               {cosine, across, (from.width - cosine * to.width - across * to.height) / 2, down, cosine,
                (from.height - down * to.width - cosine * to.height) / 2},
               std::any_cast<Rgba>(filter.data));
}

inline FilterType describe() {
  return {"rotate",
          "Turns the picture about its centre: exactly by quarter turns, and otherwise bilinearly.",
          {Parameter::number("angle", 90, -360, 360, "Degrees clockwise."),
           Parameter::choice(
               "size", {"auto", "keep", "expand"},
               "Keeps the size or grows to hold the corners; auto keeps it except for quarter turns."),
           common::colour("color", "black", "What fills the corners")},
          lower,
          declare,
          reshape};
}
#endif

}  // namespace rotate
