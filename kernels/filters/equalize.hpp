namespace equalize {

struct Curve {
  static constexpr const char* name = "equalize::Curve";

  template <class Team>
  static void reduce(Team& team, const unsigned* counts, int bins, float* table, const float* values) {
    const common::Share share(team, bins);
    unsigned mine = 0;
    unsigned first_count = 0;
    share.for_each([&](int bin) {
      if (mine == 0) first_count = counts[bin];
      mine += counts[bin];
    });
    const auto pixels = team.sum(mine);
    const unsigned darkest = team.sum(pixels.before == 0 ? first_count : 0).total;
    const unsigned spread = pixels.total - darkest;

    // The same float steps as OpenCV's equalizeHist, so that ties round alike.
    const auto last = static_cast<float>(bins - 1);
    const float scale = spread == 0 ? 0 : last / static_cast<float>(spread);
    common::follow_curve(team, counts, bins, pixels.total, table, values[0], [&](const auto& use) {
      unsigned so_far = pixels.before;
      share.for_each([&](int bin) {
        so_far += counts[bin];
        const auto above = static_cast<float>(so_far > darkest ? so_far - darkest : 0);
        use(bin, (spread == 0 ? static_cast<float>(bin) : rintf(above * scale)) * (1 / last));
      });
    });
  }
};

struct Map : common::OfChannel {
  static constexpr const char* name = "equalize::Map";
  static constexpr bool placeless = true;
  enum { last_bin, strength, lowest, highest };

  static void apply(Lane* p, const Site& /*site*/, const Arguments& a) {
    const Lane y = at_most(at_least(p[0], a.values[lowest]), a.values[highest]);
    p[0] = common::mix(y, look_up(a.table, p[0], a.values[last_bin]), a.values[strength]);
  }
};

using Ops = OpList<Map>;

#ifdef FRAMEFUSE_DESCRIBE
inline void lower(ChainBuilder& chain, const FilterSpec& filter) {
  const int steps = luma_steps(chain.input());
  chain.use_yuv();
  const int table = chain.histogram<Curve>(steps + 1, {filter.number("smoothing")});
  const double strength = filter.number("strength");
  const double slack = strength == 0 ? 1e30 : 0;  // Switched off, it leaves even illegal values alone.
  chain.apply<Map>({1.0 * steps, strength, -slack, 1 + slack}, {0, table});
}

inline FilterType describe() {
  return {.name = "equalize",
          .help = "Spreads luma evenly from black to white by its histogram, and keeps colour.",
          .parameters = {Parameter::number("strength", 1, 0, 1, "How much of the change is applied."),
                         common::smoothing("curve")},
          .lower = lower,
          .is_recursive = common::smooths};
}
#endif

}  // namespace equalize
