namespace pad {

using Ops = OpList<>;

#ifdef FRAMEFUSE_DESCRIBE
inline void declare(FilterSpec& filter, const Origin& /*origin*/) {
  filter.data = parse_colour(filter, "color");
}

inline void reshape(PictureFacts& facts, const FilterSpec& filter) {
  const Size least{facts.width + std::max(filter.integer("x"), 0),
                   facts.height + std::max(filter.integer("y"), 0)};
  const Size size{filter.integer("width") > 0 ? filter.integer("width") : least.width,
                  filter.integer("height") > 0 ? filter.integer("height") : least.height};
  if (size.width < least.width || size.height < least.height) {
    throw ConfigError(
        fmt::format("filter.{}: the picture and its offset take {}x{}, more than {}x{}; put scale with mode "
                    "= fit before it",
                    filter.name, least.width, least.height, size.width, size.height));
  }
  facts.width = size.width;
  facts.height = size.height;
  common::note_colour(facts, std::any_cast<Rgba>(filter.data));
}

inline void lower(ChainBuilder& chain, const FilterSpec& filter) {
  const double left = common::offset_in(filter, "x", chain.after().width - chain.before().width);
  const double top = common::offset_in(filter, "y", chain.after().height - chain.before().height);
  common::warp(chain, {1, 0, -left, 0, 1, -top}, std::any_cast<Rgba>(filter.data));
}

inline FilterType describe() {
  return {.name = "pad",
          .help = "Puts the picture on a larger background.",
          .parameters = {common::side("width", "In pixels; 0 adds nothing on the right."),
                         common::side("height", "In pixels; 0 adds nothing below."),
                         common::offset_or_centre("x", "The picture's left edge"),
                         common::offset_or_centre("y", "Its top edge"),
                         common::colour("color", "black", "The background")},
          .lower = lower,
          .declare = declare,
          .reshape = reshape,
          .takes_scope = false};
}
#endif

}  // namespace pad
