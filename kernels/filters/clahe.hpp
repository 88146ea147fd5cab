namespace clahe {

/// The source, mirrored past its right and bottom edges to fill whole tiles.
struct Extend : common::FromSources {
  static constexpr const char* name = "clahe::Extend";
  static constexpr int widest_reach = 0;
  enum { last_column, last_row };

  static void apply(Lane* p, const Site& site, const Arguments& a) {
    const int below = site.row - static_cast<int>(a.values[last_row]);
    const int dy = below > 0 ? -2 * below : 0;
    const Lane column = site.x - 0.5F;
    p[0] = read(a.sources[0], site);
    if (dy == 0 && !any_less(a.values[last_column], column)) return;
    Lane square[4];
    gather_square(a.sources[0], at_most(column, Lane(2 * a.values[last_column]) - column),
                  static_cast<float>(site.row + dy), square);
    p[0] = square[0];
  }
};

/// One tile's curve: counts above the limit are dealt out to all bins, with OpenCV's roundings.
struct Curve {
  static constexpr const char* name = "clahe::Curve";
  enum { smoothing, limit, pixels };

  template <class Team>
  static void reduce(Team& team, const unsigned* counts, int bins, float* table, const float* values) {
    const common::Share share(team, bins);
    const auto most = static_cast<unsigned>(values[limit]);
    unsigned over = 0;
    for (int bin = share.begin; bin < share.end; ++bin) over += counts[bin] > most ? counts[bin] - most : 0;
    const auto excess = static_cast<int>(team.sum(over).total);
    const int rest = excess % bins;
    const int apart = rest == 0 ? 1 : bins / rest;
    const auto clipped = [&](int bin) {
      return (counts[bin] < most ? counts[bin] : most) + excess / bins +
             (bin % apart == 0 && bin / apart < rest ? 1 : 0);
    };
    unsigned mine = 0;
    for (int bin = share.begin; bin < share.end; ++bin) mine += clipped(bin);
    const unsigned before = team.sum(mine).before;
    const auto last = static_cast<float>(bins - 1);
    common::follow_curve(team, counts, bins, values[pixels], table, values[smoothing], [&](const auto& use) {
      unsigned so_far = before;
      for (int bin = share.begin; bin < share.end; ++bin)
        use(bin, rintf(static_cast<float>(so_far += clipped(bin)) * (last / values[pixels])) * (1 / last));
    });
  }
};

/// Mixes the curves of the four nearest tiles.
struct Map : common::OfChannel {
  static constexpr const char* name = "clahe::Map";
  enum { last_bin, tiles, per_width, per_height, is_deep };

  static void apply(Lane* p, const Site& site, const Arguments& a) {
    const float* v = a.values;
    const float stride = v[last_bin] + 2;
    const Lane x = at_most(at_least(mul_add(site.x - 0.5F, v[per_width], -0.5F), 0.0F), v[tiles] - 1);
    const Lane y = at_most(at_least(static_cast<float>(site.row) * v[per_height] - 0.5F, 0.0F), v[tiles] - 1);
    const Lane bin = round_down(mul_add(unit(p[0]), v[last_bin], 0.5F));
    const auto curve = [&](float right, float down) FRAMEFUSE_LAMBDA {
      const Lane start = mul_add(at_most(round_down(y) + down, v[tiles] - 1), v[tiles],
                                 at_most(round_down(x) + right, v[tiles] - 1)) *
                         stride;
      return v[is_deep] != 0 ? common::interpolate(a.table, v[last_bin], p[0], start)
                             : entry(a.table, start + bin);
    };
    const Lane across = x - round_down(x);
    p[0] = common::mix(common::mix(curve(0, 0), curve(1, 0), across),
                       common::mix(curve(0, 1), curve(1, 1), across), y - round_down(y));
  }
};

using Ops = OpList<Extend, Map>;

#ifdef FRAMEFUSE_DESCRIBE
inline void lower(ChainBuilder& chain, const FilterSpec& filter) {
  const int tiles = filter.integer("tiles");
  const Size size = chain.grid(0, chain.before()).size;
  // OpenCV extends both sides as soon as one does not divide.
  const int extra = size.width % tiles != 0 || size.height % tiles != 0 ? 1 : 0;
  const Size tile{size.width / tiles + extra, size.height / tiles + extra};
  const double pixels = 1.0 * tile.width * tile.height;
  // With more bins, the limit would also cut the sparse peaks of deep video that was made from 8 bits.
  const int steps = std::min(luma_steps(chain.input()), 255);
  const double limit = filter.number("clip") == 0
                           ? pixels
                           : std::max(1.0, std::floor(filter.number("clip") * pixels / (steps + 1)));
  chain.use_yuv();
  SourceRef luma = chain.hold()[0];
  luma.offset =
      1e-6F;  // Deep codes that lie just between two bins then take the upper, however they were rounded.
  const Op key = chain.call<Extend>({size.width - 1.0, size.height - 1.0}, {0, -1, {luma}});
  const int table = chain.histogram<Curve>(
      steps + 1, {filter.number("smoothing"), std::min(limit, pixels), pixels}, key, {tiles, tiles}, tile);
  chain.apply<Map>({1.0 * steps, 1.0 * tiles, 1.0 / tile.width, 1.0 / tile.height,
                    steps < luma_steps(chain.input()) ? 1.0 : 0.0},
                   {0, table});
}

inline FilterType describe() {
  return {.name = "clahe",
          .help = "Equalises luma tile by tile with a limit on the contrast, and keeps colour.",
          .parameters = {Parameter::number("clip", 2, 0, 100,
                                           "The limit, as a multiple of a flat histogram; 0 for none."),
                         Parameter::integer("tiles", 8, 1, 64, "Tiles across, and down."),
                         common::smoothing("curves")},
          .lower = lower,
          .is_recursive = common::smooths};
}
#endif

}  // namespace clahe
