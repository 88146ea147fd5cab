namespace denoise {

// Sources: this frame, and the last result.

/// 1 where a pixel differs from the last result by more than noise does.
struct Changed : common::FromSources {
  static constexpr const char* name = "denoise::Changed";
  static constexpr int reach = 0;

  static void apply(Lane* p, const Site& site, const Arguments& a) {
    p[0] = if_less(a.values[0], magnitude(read(a.sources[0], site) - read(a.sources[1], site)), 1.0F, 0.0F);
  }
};

/// Gives 1 where the last result may be used, and 0 on the first frame and at a cut.
struct SameScene {
  static constexpr const char* name = "denoise::SameScene";

  template <class Team>
  static void reduce(Team& team, const unsigned* counts, int bins, float* table, const float* /*values*/) {
    if (team.index != 0) return;
    table[0] = table[bins] != 0 && 3.0 * counts[1] < 2.0 * counts[0] ? 1 : 0;
    table[bins] = 1;
  }
};

struct Clean : common::FromSources {
  static constexpr const char* name = "denoise::Clean";
  static constexpr int reach = 1;
  static constexpr int rows = 2;
  static constexpr float most_kept = 0.8F;
  enum { per_spatial, per_temporal, has_temporal };

  static void apply(Lane* p, const Site& site, const Arguments& a) {
    const Lane centre = read(a.sources[0], site);
    Lane sum = 0.0F;
    Lane weights = 0.0F;
    Lane drift = 0.0F;   // Noise cancels out of this; a change of brightness does not.
    Lane unrest = 0.0F;  // Moving texture may cancel out of the drift, but not of this.
    FRAMEFUSE_UNROLL
    for (int i = 0; i < 9; ++i) {
      const Lane now = read(a.sources[0], site, i % 3 - 1, i / 3 - 1);
      const Lane unlike = (now - centre) * a.values[per_spatial];
      const Lane weight = at_least(Lane(1.0F) - unlike * unlike, 0.0F) *
                          ((i % 3 == 1 ? 2.0F : 1.0F) * (i / 3 == 1 ? 2.0F : 1.0F));
      sum = mul_add(now - centre, weight, sum);
      weights = weights + weight;
      const Lane change = now - read(a.sources[1], site, i % 3 - 1, i / 3 - 1);
      drift = drift + change;
      unrest = unrest + magnitude(change);
    }
    const Lane last = read(a.sources[1], site);
    // In units of the noise; each measure is scaled so that 1 is surely motion and half of it is not.
    const Lane motion = at_least(at_least(magnitude(drift) * (1 / 12.0F), unrest * (1 / 24.0F)),
                                 magnitude(centre - last) * (1 / 5.0F)) *
                        a.values[per_temporal];
    const Lane keep =
        common::smooth_step(mul_add(motion, -2.0F, 2.0F)) * (most_kept * a.table[0] * a.values[has_temporal]);
    // What time can clean keeps its detail.
    p[0] = common::mix(mul_add(sum / weights, Lane(1.0F) - keep, centre), last, keep);
  }
};

using Ops = OpList<Changed, Clean>;

#ifdef FRAMEFUSE_DESCRIBE
inline bool is_temporal(const FilterSpec& filter) { return filter.number("temporal") > 0; }

inline void lower(ChainBuilder& chain, const FilterSpec& filter) {
  const double spatial = std::max(filter.number("spatial"), 1e-4) / 255;
  const double temporal = std::max(filter.number("temporal"), 1e-4) / 255;
  chain.use_own_planes();
  const Held now = chain.hold();
  const ChannelSet channels = chain.varying() | luma_channel;
  const std::vector<Held> results = chain.history(channels, 2);
  const int same_scene = chain.histogram<SameScene>(
      2, {}, chain.call<Changed>({2.5 * temporal}, {0, -1, {now[0], results[1][0]}}));
  common::for_each_channel(channels & colour_channels, [&](int channel) {
    chain.apply<Clean>({1 / (4 * spatial), 1 / temporal, is_temporal(filter) ? 1.0 : 0.0},
                       {channel, same_scene, {now[channel], results[1][channel]}});
  });
  chain.keep(results[0]);
}

inline FilterType describe() {
  return {
      .name = "denoise",
      .help = "Averages noise away over time where nothing moves, and over neighbours where something does.",
      .parameters = {Parameter::number(
                         "spatial", 4, 0, 50,
                         "The noise to remove within a frame, as its standard deviation in 255ths."),
                     Parameter::number("temporal", 4, 0, 50, "The same, between frames.")},
      .lower = lower,
      .is_recursive = is_temporal};
}
#endif

}  // namespace denoise
