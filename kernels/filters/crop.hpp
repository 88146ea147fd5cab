namespace crop {

using Ops = OpList<>;

#ifdef FRAMEFUSE_DESCRIBE
inline Rectangle part_of(const PictureFacts& facts, const FilterSpec& filter) {
  const auto side = [&](const char* key, const char* offset, int whole) {
    return filter.integer(key) > 0 ? filter.integer(key) : whole - std::max(filter.integer(offset), 0);
  };
  const Size size{side("width", "x", facts.width), side("height", "y", facts.height)};
  const Rectangle part{common::offset_in(filter, "x", facts.width - size.width),
                       common::offset_in(filter, "y", facts.height - size.height), size};
  if (std::min(size.width, size.height) < 1 || std::max(part.x, 0) + size.width > facts.width ||
      std::max(part.y, 0) + size.height > facts.height) {
    throw ConfigError(
        fmt::format("filter.{}: a crop of {}x{} at {},{} reaches outside the picture, which is {}x{}",
                    filter.name, std::max(size.width, 1), std::max(size.height, 1), std::max(part.x, 0),
                    std::max(part.y, 0), facts.width, facts.height));
  }
  return part;
}

inline void reshape(PictureFacts& facts, const FilterSpec& filter) {
  const Size size = part_of(facts, filter).size;
  facts.width = size.width;
  facts.height = size.height;
}

inline void lower(ChainBuilder& chain, const FilterSpec& filter) {
  common::reframe(chain, {part_of(chain.before(), filter), {}});
}

inline FilterType describe() {
  return {.name = "crop",
          .help = "Keeps a rectangle of the picture.",
          .parameters = {common::side("width", "In pixels; 0 reaches to the right edge."),
                         common::side("height", "In pixels; 0 reaches to the bottom."),
                         common::offset_or_centre("x", "The rectangle's left edge"),
                         common::offset_or_centre("y", "Its top edge")},
          .lower = lower,
          .reshape = reshape,
          .takes_scope = false};
}
#endif

}  // namespace crop
