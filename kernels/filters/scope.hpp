// What surrounds filters: the mixing of a result with its input, and dithering at the end of the chain.
namespace scope {

/// Sources: the filter's input, then R G B A of the mask.
struct Blend : common::OfPixel {
  static constexpr const char* name = "scope::Blend";
  enum { strength, start, end, centre_x, centre_y, reach_x, reach_y, is_ellipse, per_feather, is_inverted };

  /// How far outside the region, in pixels.
  static Lane distance(const Site& site, const float* v) {
    const Lane x = magnitude(site.x - v[centre_x]);
    const Lane y = magnitude(site.y - v[centre_y]);
    if (v[is_ellipse] == 0) {
      const Lane across = at_least(x - v[reach_x], 0.0F);
      const Lane down = at_least(y - v[reach_y], 0.0F);
      return root(across * across + down * down);
    }
    const Lane across = x / v[reach_x];
    const Lane down = y / v[reach_y];
    return root(x * x + y * y) *
           (Lane(1.0F) - Lane(1.0F) / root(at_least(across * across + down * down, 1.0F)));
  }

  static void apply(Lane* p, const Site& site, const Arguments& a) {
    const float* v = a.values;
    Lane mask[4];
    common::read_footage(a.sources + 4, site, 0, 0, mask);
    Lane share = unit((mask[0] * 0.299F + mask[1] * 0.587F + mask[2] * 0.114F) * mask[3]);
    share = share * (Lane(1.0F) - common::smooth_step(distance(site, v) * v[per_feather]));
    if (v[is_inverted] != 0) share = Lane(1.0F) - share;
    share = share * (site.frame->time >= v[start] && site.frame->time < v[end] ? v[strength] : 0);
    FRAMEFUSE_UNROLL
    for (int channel = 0; channel < 4; ++channel)
      p[channel] = common::mix(read(a.sources[channel], site), p[channel], share);
  }
};

struct Dither : common::OfChannel {
  static constexpr const char* name = "scope::Dither";
  enum { size, density_x, density_y };

  static void apply(Lane* p, const Site& site, const Arguments& a) {
    p[0] = mul_add(common::dither(site, a.values[density_x], a.values[density_y]), a.values[size], p[0]);
  }
};

using Ops = OpList<Blend, Dither>;

#ifdef FRAMEFUSE_DESCRIBE
inline std::vector<Parameter> parameters() {
  using enum Parameter::Kind;
  constexpr double latest = 1e6;
  return {
      Parameter::number("strength", 1, 0, 1, "How much of the result is mixed into the picture."),
      Parameter::string("region", text, "X Y WIDTH HEIGHT of the part to filter, in pixels or with %."),
      Parameter::choice("shape", {"rectangle", "ellipse"}, "The region itself, or the ellipse inside it."),
      Parameter::number("feather", 0, 0, 1000, "The pixels over which the result fades outside the region."),
      Parameter::string("mask", image,
                        "A picture or video, stretched over the frame: white is filtered, black is not."),
      Parameter::boolean("outside", false, "Filters what the region and the mask leave out instead."),
      {"start", time, 0.0, 0, latest, {}, "When the filter starts, from the output's first frame."},
      {"end", time, 0.0, 0, latest, {}, "When it ends; 0 for never."}};
}

/// The filter with only the keys of its scope, at their defaults where its own keys have their names.
inline FilterSpec keys_of(const FilterSpec& filter) {
  FilterSpec scope;
  scope.name = filter.name;
  for (const Parameter& key : filter_scope().parameters) scope.values[key.name] = key.initial;
  for (const Parameter& key : std::span(filter.parameters).last(filter.scope_keys))
    scope.values[key.name] = filter.values.at(key.name);
  return scope;
}

/// X, Y, width and height in a picture of `size`.
inline std::array<double, 4> region_of(const FilterSpec& scope, Size size) {
  if (scope.text("region").empty()) return {-1e5, -1e5, 2e5, 2e5};
  const std::vector<Number> numbers = parse_numbers(scope, "region");
  if (numbers.size() != 4 || numbers[2].value <= 0 || numbers[3].value <= 0) {
    throw KeyError(scope, "region",
                   "must be X Y WIDTH HEIGHT with a size above 0, such as 40 60 200 100 or 0 0 50% 100%");
  }
  std::array<double, 4> region{};
  for (int i = 0; i < 4; ++i)
    region[i] = numbers[i].value * (numbers[i].percent ? (i % 2 == 0 ? size.width : size.height) / 100.0 : 1);
  return region;
}

inline void check(const FilterSpec& filter) {
  const FilterSpec scope = keys_of(filter);
  region_of(scope, {1, 1});
  if (scope.number("end") != 0 && scope.number("end") <= scope.number("start"))
    throw KeyError(scope, "end", "must come after start");
  if (scope.is_on("outside") && scope.text("region").empty() && scope.text("mask").empty()) {
    throw KeyError(scope, "outside", "needs a region or a mask");
  }
}

inline void lower(ChainBuilder& chain, const FilterSpec& filter) {
  const FilterSpec scope = keys_of(filter);
  if (scope.number("strength") == 1 && scope.text("region").empty() && scope.text("mask").empty() &&
      scope.number("start") == 0 && scope.number("end") == 0) {
    return filter.type->lower(chain, filter);
  }
  const Size size{chain.before().width, chain.before().height};
  if (size.width != chain.after().width || size.height != chain.after().height) {
    throw ConfigError(
        fmt::format("filter.{} changes the size, so it cannot be limited or weakened", filter.name));
  }
  const auto [x, y, width, height] = region_of(scope, size);
  if (x >= size.width || y >= size.height || x + width <= 0 || y + height <= 0) {
    throw KeyError(scope, "region",
                   fmt::format("lies outside the picture, which is {}x{}", size.width, size.height));
  }
  const Held input = chain.hold();
  const bool was_rgb = chain.is_rgb();
  filter.type->lower(chain, filter);
  was_rgb ? chain.use_rgb() : chain.use_yuv();

  std::vector<SourceRef> sources(input.begin(), input.end());
  Held mask;
  mask.fill({.offset = 1});
  if (!scope.text("mask").empty())
    mask = chain.footage(filter.images.at("mask"),
                         common::scaled_to(size.width, size.height, "stretch", "bilinear"));
  sources.insert(sources.end(), mask.begin(), mask.end());
  constexpr double early = 2e-4;  // A frame at exactly the start is in, however its time was rounded.
  chain.apply<Blend>({scope.number("strength"), scope.number("start") - early,
                      scope.number("end") == 0 ? 1e30 : scope.number("end") - early, x + width / 2,
                      y + height / 2, width / 2, height / 2, scope.text("shape") == "ellipse" ? 1.0 : 0.0,
                      1 / std::max(scope.number("feather"), 1e-3), scope.is_on("outside") ? 1.0 : 0.0},
                     {.sources = sources});
}

/// Where depth is lost, noise of just under one code value keeps gradients from turning into bands.
inline void dither(ChainBuilder& chain) {
  const PixelFormat& output = *chain.output().format;
  if (output.depth >= chain.input().format->depth || output.depth > 12) return;
  common::for_each_channel(chain.varying() & colour_channels, [&](int channel) {
    const bool chroma = contains(chroma_channels, channel);
    chain.apply<Dither>({0.98 / largest_code(output), chroma && output.chroma_shift_x != 0 ? 0.5 : 1,
                         chroma && output.chroma_shift_y != 0 ? 0.5 : 1},
                        {channel});
  });
}
#endif

}  // namespace scope
