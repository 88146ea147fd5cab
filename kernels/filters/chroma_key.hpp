namespace chroma_key {

/// On Y U V A. Sources: U and V, read between their samples for a smooth edge.
struct Key : common::OfPixel {
  static constexpr const char* name = "chroma_key::Key";
  enum { key_u, key_v, per_softness, start, spill };

  static void apply(Lane* p, const Site& site, const Arguments& a) {
    const float* v = a.values;
    // How far a colour lies inside the quarter of the hues around the key's; a shadow keeps its hue.
    const auto keyness = [&](Lane u, Lane w, float narrowness = 1) FRAMEFUSE_LAMBDA {
      return mul_add(u, v[key_u], w * v[key_v]) - magnitude(mul_add(u, v[key_v], w * -v[key_u])) * narrowness;
    };
    const Lane here =
        keyness(common::sample(a.sources[0], site.x, site.y), common::sample(a.sources[1], site.x, site.y));
    p[3] = p[3] * (Lane(1.0F) - common::smooth_step(mul_add(here, v[per_softness], v[start])));
    // Spill on skin is a yellowish green, so it is sought in more hues: for green, from yellow to cyan.
    const Lane cast = at_least(keyness(p[1], p[2], 0.65F), 0.0F) * v[spill];
    p[1] = p[1] - cast * v[key_u];
    p[2] = p[2] - cast * v[key_v];
  }
};

using Ops = OpList<Key>;

#ifdef FRAMEFUSE_DESCRIBE
inline void declare(FilterSpec& filter, const Origin& /*origin*/) {
  const Rgba key = parse_colour(filter, "color");
  if (std::max({key[0], key[1], key[2]}) - std::min({key[0], key[1], key[2]}) < 0.05)
    throw KeyError(filter, "color", "must have a hue; gray cannot be keyed");
  parse_colour(filter, "background");
}

inline void reshape(PictureFacts& facts, const FilterSpec& filter) {
  common::note_colour(facts,
                      filter.text("image").empty() ? parse_colour(filter, "background") : Rgba{1, 0, 0, 1});
}

inline void lower(ChainBuilder& chain, const FilterSpec& filter) {
  chain.use_yuv();
  const Held held = chain.hold();
  const Rgba key = common::in_channels(chain, parse_colour(filter, "color"));
  const double size = std::hypot(key[1], key[2]);
  const double softness = std::max(filter.number("softness"), 1e-3);
  chain.apply<Key>({key[1] / size, key[2] / size, 1 / (size * softness),
                    0.5 - filter.number("threshold") / softness, filter.number("spill")},
                   {.sources = {held[1], held[2]}});

  Rgba colour = parse_colour(filter, "background");
  if (!chain.output().format->has_alpha()) colour[3] = 1;  // What is keyed out must not show.
  Held behind;
  for (int channel = 0; channel < 4; ++channel) behind[channel].offset = static_cast<float>(colour[channel]);
  const Size whole{chain.before().width, chain.before().height};
  if (!filter.text("image").empty()) {
    behind = chain.footage(filter.images.at("image"),
                           common::scaled_to(whole.width, whole.height, "fill", "bicubic"));
    if (colour[3] == 1) behind[3] = {.offset = 1};
  }
  common::composite<false>(chain, behind, {0, 0, whole}, 1);
}

inline FilterType describe() {
  return {"chroma_key",
          "Replaces a green or blue screen.",
          {common::colour("color", "green", "The screen"),
           Parameter::number("threshold", 0.13, 0, 1,
                             "The share of that colour's chroma at which a pixel is half gone."),
           Parameter::number("softness", 0.1, 0, 1, "The width of the soft edge, in the same unit."),
           Parameter::number("spill", 1, 0, 1, "How much of the screen's tint is taken out of what stays."),
           common::colour("background", "transparent",
                          "What shows instead, as black where the output has no alpha"),
           Parameter::string("image", Parameter::Kind::image,
                             "A picture or video that shows instead, scaled to fill the frame.")},
          lower,
          declare,
          reshape};
}
#endif

}  // namespace chroma_key
