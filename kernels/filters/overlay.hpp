namespace overlay {

using Ops = OpList<>;

#ifdef FRAMEFUSE_DESCRIBE
inline void declare(FilterSpec& filter, const Origin& /*origin*/) {
  if (filter.text("file").empty()) throw KeyError(filter, "file", "must name a picture or a video");
}

inline void lower(ChainBuilder& chain, const FilterSpec& filter) {
  const bool resized = filter.integer("width") > 0 || filter.integer("height") > 0;
  const Held top = chain.footage(
      filter.images.at("file"),
      resized ? common::scaled_to(filter.integer("width"), filter.integer("height"), "stretch", "bicubic")
              : std::vector<FilterSpec>());
  const Size size = top[0].access.size;
  const Size whole{chain.before().width, chain.before().height};
  const std::string& anchor = filter.text("anchor");
  const auto place = [&](int offset, int room, bool from_end) {
    return anchor == "center" ? room / 2 + offset : from_end ? room - offset : offset;
  };
  const Rectangle part{place(filter.integer("x"), whole.width - size.width, anchor.ends_with("right")),
                       place(filter.integer("y"), whole.height - size.height, anchor.starts_with("bottom")),
                       size};
  if (part.x >= whole.width || part.y >= whole.height || part.x + size.width <= 0 ||
      part.y + size.height <= 0) {
    throw ConfigError(fmt::format("filter.{}: at {},{} the overlay lies outside the picture, which is {}x{}",
                                  filter.name, part.x, part.y, whole.width, whole.height));
  }
  common::composite<true>(chain, top, part, filter.number("opacity"));
}

inline FilterType describe() {
  return {"overlay",
          "Lays a picture or a second video over the frame, by its alpha. A video that ends stays on its "
          "last frame.",
          {Parameter::string("file", Parameter::Kind::image, "The picture or video."),
           Parameter::choice("anchor", {"top_left", "top_right", "bottom_left", "bottom_right", "center"},
                             "Where x and y count from."),
           Parameter::integer("x", 0, -max_image_side, max_image_side,
                              "Pixels inwards from that side; from the centre, to the right."),
           Parameter::integer("y", 0, -max_image_side, max_image_side,
                              "Pixels inwards from the top or bottom; from the centre, down."),
           common::side("width", "Scales the overlay; 0 keeps its size or its aspect."),
           common::side("height", "The same for its height."),
           Parameter::number("opacity", 1, 0, 1, "Scales its alpha.")},
          lower,
          declare,
          common::may_add_colour};
}
#endif

}  // namespace overlay
