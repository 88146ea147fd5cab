namespace equalize {

/// Turns a histogram into the curve. Each member of the team takes a run of bins.
struct Curve {
  static constexpr const char* name = "equalize::Curve";

  // How far, on average, the kept curve may move a pixel from where this frame's own would put it.
  // Past the first distance it follows faster, so a fade shows no jump; past the second is a cut.
  static constexpr float lag_distance = 0.10F;
  static constexpr float cut_distance = 0.16F;

  template <class Team>
  static void reduce(Team& team, const unsigned* counts, int bins, float* table, const float* values) {
    const int share = (bins + team.size - 1) / team.size;
    const int begin = team.index * share;
    const int end = begin + share < bins ? begin + share : bins;
    const bool has_past = table[bins] != 0;

    unsigned mine = 0;
    unsigned first_count = 0;
    for (int bin = begin; bin < end; ++bin) {
      if (mine == 0) first_count = counts[bin];
      mine += counts[bin];
    }
    const auto pixels = team.sum(mine);
    const auto darkest = static_cast<unsigned>(team.sum(pixels.before == 0 ? first_count : 0).total);
    const unsigned spread = static_cast<unsigned>(pixels.total) - darkest;

    // The same float steps as OpenCV's equalizeHist, so that ties round alike.
    const auto last = static_cast<float>(bins - 1);
    const float scale = spread == 0 ? 0 : last / static_cast<float>(spread);
    const auto for_each_target = [&](const auto& use) {
      auto so_far = static_cast<unsigned>(pixels.before);
      for (int bin = begin; bin < end; ++bin) {
        so_far += counts[bin];
        const auto above = static_cast<float>(so_far > darkest ? so_far - darkest : 0);
        use(bin, (spread == 0 ? static_cast<float>(bin) : rintf(above * scale)) / last);
      }
    };

    float moved = 0;
    for_each_target([&](int bin, float target) { moved += counts[bin] * fabsf(target - table[bin]); });
    const auto distance = static_cast<float>(team.sum(moved).total / pixels.total);
    const float alike = fminf(fmaxf((cut_distance - distance) / (cut_distance - lag_distance), 0), 1);
    const float keep = has_past ? values[0] * alike : 0;
    for_each_target([&](int bin, float target) { table[bin] = target + keep * (table[bin] - target); });
    if (team.index == 0) table[bins] = 1;
  }
};

struct Map {
  static constexpr const char* name = "equalize::Map";
  static constexpr ChannelSet reads = luma_channel;
  static constexpr ChannelSet writes = luma_channel;
  enum { last_bin, strength, lowest, highest };

  static void apply(Channels& p, const Arguments& a) {
    const Lane y = at_most(at_least(p[0], a.values[lowest]), a.values[highest]);
    p[0] = mul_add(look_up(a.table, p[0], a.values[last_bin]) - y, a.values[strength], y);
  }
};

using Ops = OpList<Map>;

#ifdef FRAMEFUSE_DESCRIBE
inline void lower(ChainBuilder& chain, const FilterSpec& filter) {
  const int steps = luma_steps(chain.input());
  const int table = chain.histogram<Curve>(steps + 1, floats({filter.number("smoothing")}));
  const double strength = filter.number("strength");
  const double slack = strength == 0 ? 1e30 : 0;  // Switched off, it leaves even illegal values alone.
  chain.apply<Map>(floats({static_cast<double>(steps), strength, -slack, 1 + slack}), table);
}

inline FilterType describe() {
  return {
      "equalize",
      "Spreads luma evenly from black to white by its histogram, and keeps colour.",
      {Parameter::number("strength", 1, 0, 1, "How much of the change is applied."),
       Parameter::number("smoothing", 0.9, 0, 0.99,
                         "How much of the last frame's curve is kept, against flicker; a cut resets it.")},
      lower};
}
#endif

}  // namespace equalize
