// Arithmetic and lowering that several filters share.
namespace common {

inline Lane mix(Lane from, Lane to, Lane share) { return mul_add(to - from, share, from); }
inline Lane smooth_step(Lane value) {
  const Lane t = unit(value);
  return t * t * mul_add(t, -2.0F, 3.0F);
}

/// Nothing leaves the range, and what `source` has outside it goes no further.
inline Lane bounded(Lane value, Lane source, float lowest, float highest) {
  return at_most(at_least(value, at_most(source, lowest)), at_least(source, highest));
}

/// Between the entries 0 to `last` of a table, which divide the range 0 to 1.
inline Lane interpolate(const float* table, float last, Lane value, Lane first_entry = 0.0F) {
  const Lane place = unit(value) * last;
  const Lane below = at_most(round_down(place), last - 1);
  return mix(entry(table, first_entry + below), entry(table + 1, first_entry + below), place - below);
}

/// Bilinear, at a place in the picture, with the edges repeated.
inline Lane sample(const Source& source, Lane x, Lane y) {
  const Lattice& lattice = source.samples->lattice;
  const auto index = [](Lane place, float origin, float spacing) FRAMEFUSE_LAMBDA {
    return at_most(at_least((place - origin) * (spacing == 1   ? 1
                                                : spacing == 2 ? 0.5F
                                                               : 0.25F),
                            -1.0F),
                   1e6F);
  };
  const Lane column = index(x, lattice.origin_x, lattice.spacing_x);
  const Lane row = index(y, lattice.origin_y, lattice.spacing_y);
  Lane v[4];
  gather_square(source, round_down(column), round_down(row), v);
  const Lane across = column - round_down(column);
  return mix(mix(v[0], v[1], across), mix(v[2], v[3], across), row - round_down(row));
}

/// R G B A of footage whose corner lies at a whole `left` and `top` of the picture. Not on chroma's own grid.
inline void read_footage(const Source* rgba, const Site& site, int left, int top, Lane (&pixel)[4]) {
  const int dy = site.row * (site.frame->row_step - 1) + site.frame->first_row - top;
  if (rgba[0].bytes == 1 && read_four_bytes(rgba[0], site, -left, dy, pixel)) return;
  FRAMEFUSE_UNROLL
  for (int channel = 0; channel < 4; ++channel) pixel[channel] = read(rgba[channel], site, -left, dy);
}

/// From -0.5 to 0.5, spread evenly over any few neighbouring samples, so that it dithers without clumps.
inline Lane dither(const Site& site, float samples_per_pixel_x, float samples_per_pixel_y) {
  const Lane phase = mul_add(round_down(site.x * samples_per_pixel_x), 0.7548777F,
                             round_down(site.y * samples_per_pixel_y) * 0.5698403F);
  return phase - round_down(phase) - 0.5F;
}

/// The run of a histogram's bins that one member of a team takes.
struct Share {
  int most;
  int begin;
  int end;

  template <class Team>
  Share(const Team& team, int bins)
      : most((bins + team.size - 1) / team.size),
        begin(team.index * most),
        end(begin + most < bins ? begin + most : bins) {}

  /// In this form, a compiler that knows the number of bins drops the loop.
  template <class Visit>
  void for_each(const Visit& visit) const {
    for (int i = 0; i < most; ++i) {
      if (begin + i < end) visit(begin + i);
    }
  }
};

/// Moves the curve in `table` towards this frame's, keeping `smoothing` of the old one unless there is a
/// cut. `for_each_target` gives its argument each of this member's bins with its new value.
template <class Team, class Targets>
void follow_curve(Team& team, const unsigned* counts, int bins, float pixels, float* table, float smoothing,
                  const Targets& for_each_target) {
  // How far, on average, the kept curve may move a pixel from where this frame's own would put it.
  // Past the first distance it follows faster, so a fade shows no jump; past the second is a cut.
  constexpr float lag_distance = 0.10F;
  constexpr float cut_distance = 0.16F;
  const bool has_past = table[bins] != 0;
  float moved = 0;
  for_each_target([&](int bin, float target) { moved += counts[bin] * fabsf(target - table[bin]); });
  const float distance = team.sum(moved).total / pixels;
  const float alike = fminf(fmaxf((cut_distance - distance) / (cut_distance - lag_distance), 0), 1);
  const float keep = has_past ? smoothing * alike : 0;
  for_each_target([&](int bin, float target) { table[bin] = target + keep * (table[bin] - target); });
  if (team.index == 0) table[bins] = 1;
}

/// A function of one channel, which it may read too.
struct OfChannel {
  static constexpr ChannelSet reads = 1;
  static constexpr ChannelSet writes = 1;
};
/// One that gives a channel from sources alone.
struct FromSources {
  static constexpr ChannelSet reads = 0;
  static constexpr ChannelSet writes = 1;
};
struct OfColour {
  static constexpr ChannelSet reads = colour_channels;
  static constexpr ChannelSet writes = colour_channels;
};
struct OfPixel {
  static constexpr ChannelSet reads = all_channels;
  static constexpr ChannelSet writes = all_channels;
};

/// Weighs colour by alpha, so that what is transparent does not bleed. The small floor keeps the colour
/// of wholly transparent areas defined.
inline constexpr float least_weight = 1e-5F;
template <bool Undo>
struct Weigh {
  static constexpr const char* name = Undo ? "common::Weigh<true>" : "common::Weigh<false>";
  static constexpr ChannelSet reads = all_channels;
  static constexpr ChannelSet writes = Undo ? all_channels : colour_channels;

  static void apply(Lane* p, const Site& /*site*/, const Arguments& /*a*/) {
    const Lane weight = at_least(p[3], 0.0F) + least_weight;
    // Where ringing takes alpha below zero, there is no colour to recover.
    const Lane factor = Undo ? if_less(p[3], -least_weight / 2, 0.0F, Lane(1.0F) / weight) : weight;
    if (Undo) p[3] = unit(p[3]);
    for (int channel = 0; channel < 3; ++channel) p[channel] = p[channel] * factor;
  }
};

/// A curve from a table. With `Warped`, the table is over the fourth root, for curves steep near black.
template <bool Warped>
struct Curve : OfChannel {
  static constexpr const char* name = Warped ? "common::Curve<true>" : "common::Curve<false>";
  static constexpr bool placeless = true;
  enum { last, gain, lift };

  static void apply(Lane* p, const Site& /*site*/, const Arguments& a) {
    const Lane value = mul_add(p[0], a.values[gain], a.values[lift]);
    p[0] = interpolate(a.table, a.values[last], Warped ? root(root(unit(value))) : value);
  }
};

/// Scales linear light by a power of its luminance: HLG's step between scene and display.
struct ScaleByLuminance : OfColour {
  static constexpr const char* name = "common::ScaleByLuminance";
  static constexpr bool placeless = true;
  enum { gain, exponent };

  static void apply(Lane* p, const Site& /*site*/, const Arguments& a) {
    const Lane luminance = mul_add(p[0], 0.2627F, mul_add(p[1], 0.6780F, p[2] * 0.0593F));
    const Lane factor = power(at_least(luminance, 1e-9F), a.values[exponent]) * a.values[gain];
    for (int channel = 0; channel < 3; ++channel) p[channel] = p[channel] * factor;
  }
};

struct Restore : FromSources {
  static constexpr const char* name = "common::Restore";
  static constexpr int rows = 4;
  static constexpr int reach = 0;
  static void apply(Lane* p, const Site& site, const Arguments& a) { p[0] = read(a.sources[0], site); }
};

/// The source at an affine map of the place, with a background where that is outside it. `IsShift`: the
/// map only moves it by whole samples.
template <bool IsShift>
struct Warp : FromSources {
  static constexpr const char* name = IsShift ? "common::Warp<true>" : "common::Warp<false>";
  static constexpr int rows = IsShift ? 4 : 2;
  static constexpr bool slanted = !IsShift;
  enum { xx, xy, x0, yx, yy, y0, width, height, background, shift_x, shift_y };

  static void apply(Lane* p, const Site& site, const Arguments& a) {
    const float* v = a.values;
    const Lane x = mul_add(site.x, v[xx], mul_add(site.y, v[xy], v[x0]));
    const Lane y = mul_add(site.x, v[yx], mul_add(site.y, v[yy], v[y0]));
    const Lane cover = unit(at_most(at_most(x, y), at_most(Lane(v[width]) - x, Lane(v[height]) - y)) + 0.5F);
    p[0] = v[background];
    if (!any_less_or_gpu(0.0F, cover)) return;
    const Lane value =
        IsShift ? read(a.sources[0], site, static_cast<int>(v[shift_x]), static_cast<int>(v[shift_y]))
                : sample(a.sources[0], x, y);
    p[0] = mix(p[0], value, cover);
  }
};

/// Lays footage over the picture, or under it. Sources: its R G B A.
template <bool OnTop>
struct Composite : OfPixel {
  static constexpr const char* name = OnTop ? "common::Composite<true>" : "common::Composite<false>";
  enum { left, top, right, bottom, opacity, from_rgb };

  static void apply(Lane* p, const Site& site, const Arguments& a) {
    const float* v = a.values;
    const Lane inside = at_most(at_most(site.x - v[left], Lane(v[right]) - site.x),
                                at_most(site.y - v[top], v[bottom] - site.y));
    if (!any_less_or_gpu(0.0F, inside)) return;
    Lane q[4];
    read_footage(a.sources, site, static_cast<int>(v[left]), static_cast<int>(v[top]), q);
    const Lane cover = if_less(0.0F, inside, unit(q[3]) * v[opacity], 0.0F);
    const Lane alpha = mix(p[3], 1.0F, cover);
    const Lane share = quotient(OnTop ? cover : cover * (Lane(1.0F) - p[3]), at_least(alpha, 1e-9F));
    FRAMEFUSE_UNROLL
    for (int c = 0; c < 3; ++c) {
      const float* row = v + from_rgb + 3 * c;
      p[c] = mix(p[c], mul_add(q[0], row[0], mul_add(q[1], row[1], q[2] * row[2])), share);
    }
    p[3] = alpha;
  }
};

using Ops = OpList<Composite<false>, Composite<true>, Weigh<false>, Weigh<true>, Curve<false>, Curve<true>,
                   ScaleByLuminance, Restore, Warp<false>, Warp<true>>;

#ifdef FRAMEFUSE_DESCRIBE
inline void for_each_channel(ChannelSet channels, const std::function<void(int)>& visit) {
  for (int channel = 0; channel < 4; ++channel) {
    if (contains(channels, channel)) visit(channel);
  }
}

/// Runs `work`, which averages pixels, on colour weighed by alpha where that matters.
inline void weighing_by_alpha(ChainBuilder& chain, const std::function<void()>& work) {
  const bool weigh = chain.alpha_matters();
  if (weigh) chain.apply<Weigh<false>>({});
  work();
  if (weigh) chain.apply<Weigh<true>>({});
}

/// Replaces each varying colour channel by `Function` of its held self.
template <class Function>
void filter_planes(ChainBuilder& chain, const std::function<std::vector<double>(int channel)>& values,
                   int table = -1) {
  chain.use_own_planes();
  const Held held = chain.hold();
  for_each_channel(chain.varying() & colour_channels, [&](int channel) {
    chain.apply<Function>(values(channel), {channel, table, {held[channel]}});
  });
}

inline void gaussian(ChainBuilder& chain, double sigma) {
  chain.separable([&](int channel) {
    const auto [size, lattice] = chain.grid(channel, chain.before());
    return gaussian_cores(size, sigma, sigma / lattice.spacing_x, sigma / lattice.spacing_y,
                          largest_code(*chain.output().format));
  });
}

/// The bounds for `bounded` that keep a channel legal. Full range is bounded where it is stored.
inline std::array<double, 2> legal_range(const ChainBuilder& chain, int channel) {
  const double slack = is_limited_range(chain.output()) ? 0 : 1e30;
  const double lowest = !chain.is_rgb() && contains(chroma_channels, channel) ? -0.5 : 0;
  return {lowest - slack, lowest + 1 + slack};
}

inline constexpr int curve_steps = 4096;

/// A table of `curve` from 0 to 1, for `interpolate`.
inline int tabulate(ChainBuilder& chain, const std::function<double(double)>& curve,
                    int steps = curve_steps) {
  std::vector<float> table;
  for (int step = 0; step <= steps; ++step)
    table.push_back(static_cast<float>(curve(static_cast<double>(step) / steps)));
  return chain.table(std::make_shared<std::vector<float>>(std::move(table)));
}

/// To linear RGB, where 1 is the white of standard range.
inline void decode_light(ChainBuilder& chain, Transfer transfer) {
  chain.use_rgb();
  const int table = tabulate(chain, [&](double signal) { return to_linear(transfer, signal); });
  for (int channel = 0; channel < 3; ++channel)
    chain.apply<Curve<false>>({curve_steps, 1, 0}, {channel, table});
  if (transfer == Transfer::hlg) chain.apply<ScaleByLuminance>({hlg_peak_nits / white_nits, hlg_gamma - 1});
}

inline void encode_light(ChainBuilder& chain, Transfer transfer) {
  if (transfer == Transfer::hlg) {
    chain.apply<ScaleByLuminance>({std::pow(white_nits / hlg_peak_nits, 1 / hlg_gamma), 1 / hlg_gamma - 1});
  }
  const double peak = to_linear(transfer, 1);
  const int table =
      tabulate(chain, [&](double root) { return from_linear(transfer, peak * std::pow(root, 4)); });
  for (int channel = 0; channel < 3; ++channel)
    chain.apply<Curve<true>>({curve_steps, 1 / peak, 0}, {channel, table});
}

/// A colour in the chain's current channels.
inline Rgba in_channels(const ChainBuilder& chain, const Rgba& colour) {
  const Matrix matrix = chain.from_rgb();
  Rgba result{};
  for (int row = 0; row < 4; ++row)
    result[row] = std::inner_product(colour.begin(), colour.end(), matrix.rows[row].begin(), 0.0);
  return result;
}

/// Makes the picture `after()` from the one before. `map` takes a place in the first to one in the second,
/// as two rows of an affine matrix.
inline void warp(ChainBuilder& chain, const std::array<double, 6>& map,
                 const Rgba& background = {0, 0, 0, 1}) {
  chain.use_planes();
  const bool weigh = chain.output().format->has_alpha() && (chain.alpha_matters() || background[3] < 1);
  if (weigh) chain.apply<Weigh<false>>({});
  Rgba fill = in_channels(chain, background);
  for (int channel = 0; weigh && channel < 3; ++channel) fill[channel] *= fill[3] + least_weight;
  const Held held = chain.hold();
  const Op constants = chain.constants();
  chain.start_anew(constants);
  for (int channel = 0; channel < 4; ++channel) {
    const bool is_constant = contains(constants.writes, channel);
    if (is_constant && std::abs(std::get<Matrix>(constants.code).rows[channel][4] - fill[channel]) < 1e-9)
      continue;
    const double across = map[2] / held[channel].lattice.spacing_x;
    const double down = map[5] / held[channel].lattice.spacing_y;
    const bool is_shift =
        map[0] == 1 && map[4] == 1 && across == std::round(across) && down == std::round(down);
    std::vector<double> values(map.begin(), map.end());
    values.insert(values.end(),
                  {1.0 * chain.before().width, 1.0 * chain.before().height, fill[channel], across, down});
    const Inputs inputs{channel, -1, {held[channel]}};
    is_shift ? chain.apply<Warp<true>>(values, inputs) : chain.apply<Warp<false>>(values, inputs);
  }
  if (weigh) chain.apply<Weigh<true>>({});
}

/// Cuts and turns the picture. A field is resampled, as its rows must stay its own.
inline void reframe(ChainBuilder& chain, const Reframing& reframing) {
  if (!chain.is_field()) return chain.reframe(reframing);
  const auto& [part, turn] = reframing;
  const double across = turn.flip_x ? -1 : 1;
  const double down = turn.flip_y ? -1 : 1;
  const double left = part.x + (turn.flip_x ? part.size.width : 0);
  const double top = part.y + (turn.flip_y ? part.size.height : 0);
  warp(chain, turn.transpose ? std::array{0.0, across, left, down, 0.0, top}
                             : std::array{across, 0.0, left, 0.0, down, top});
}

template <bool OnTop>
void composite(ChainBuilder& chain, const Held& footage, Rectangle part, double opacity) {
  std::vector<double> values{1.0 * part.x, 1.0 * part.y, 1.0 * part.x + part.size.width,
                             1.0 * part.y + part.size.height, opacity};
  for (int i = 0; i < 9; ++i) values.push_back(chain.from_rgb().rows[i / 3][i % 3]);
  chain.apply<Composite<OnTop>>(values, {.sources = {footage.begin(), footage.end()}});
}

inline void remove_colour(ChainBuilder& chain) {
  Matrix matrix;
  matrix.rows[1] = matrix.rows[2] = {};
  chain.use_yuv();
  chain.transform(matrix);
}

/// Those that a tag gives, or else those that go with the input's matrix or transfer.
inline Primaries primaries_of(const ChainBuilder& chain, const Signal& signal) {
  if (signal.primaries != Primaries::unknown) return signal.primaries;
  return is_hdr(signal.transfer) || chain.input().colour.matrix == ColourMatrix::bt2020 ? Primaries::bt2020
                                                                                        : Primaries::bt709;
}

inline void may_add_colour(PictureFacts& facts, const FilterSpec& /*filter*/) { facts.adds_colour = true; }

/// For a filter that paints with `colour`.
inline void note_colour(PictureFacts& facts, const Rgba& colour) {
  facts.adds_colour |= colour[0] != colour[1] || colour[0] != colour[2];
  facts.adds_alpha |= colour[3] < 1;
}

/// A `scale` filter for footage.
inline std::vector<FilterSpec> scaled_to(int width, int height, const std::string& mode,
                                         const std::string& method) {
  FilterSpec filter;
  filter.name = "scale";
  filter.type = find_filter_type("scale");
  filter.values = {{"width", 1.0 * width}, {"height", 1.0 * height}, {"mode", mode}, {"method", method}};
  return {filter};
}

inline Parameter side(std::string name, std::string help) {
  return Parameter::integer(std::move(name), 0, 0, max_image_side, std::move(help));
}
inline Parameter offset_or_centre(std::string name, const std::string& help) {
  return Parameter::integer(std::move(name), -1, -1, max_image_side, help + "; -1 centres it.");
}
inline Parameter smoothing(const std::string& what) {
  return Parameter::number(
      "smoothing", 0.9, 0, 0.99,
      "How much of the last frame's " + what + " is kept, against flicker; a cut resets it.");
}
inline bool smooths(const FilterSpec& filter) { return filter.number("smoothing") > 0; }
inline Parameter colour(std::string name, std::string initial, const std::string& help) {
  return Parameter::string(std::move(name), Parameter::Kind::text, help + ": a name, #RRGGBB or #RRGGBBAA.",
                           std::move(initial));
}

/// The offset in `key`, or else the even one that centres a picture with `room` to spare.
inline int offset_in(const FilterSpec& filter, const std::string& key, int room) {
  return filter.integer(key) >= 0 ? filter.integer(key) : room / 4 * 2;
}
#endif

}  // namespace common
