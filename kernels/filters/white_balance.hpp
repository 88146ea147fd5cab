namespace white_balance {

// Video's transfer is close to a power, so a gain on light is that root of it on the signal.
inline constexpr float display_gamma = 2.4F;
inline constexpr int steps = 256;

/// One histogram holds all three channels: diagonals of pixels take turns to give theirs.
struct Pick {
  static constexpr const char* name = "white_balance::Pick";
  static constexpr ChannelSet reads = colour_channels;
  static constexpr ChannelSet writes = luma_channel;

  static void apply(Lane* p, const Site& site, const Arguments& /*a*/) {
    const Lane diagonal = site.x + static_cast<float>(site.row);
    const Lane channel = round_down(mul_add(round_down(diagonal * (1.0F / 3)), -3.0F, diagonal));
    const Lane value = unit(if_less(channel, 0.5F, p[0], if_less(channel, 1.5F, p[1], p[2])));
    p[0] = mul_add(channel, static_cast<float>(steps), round_down(mul_add(value, steps - 1.0F, 0.5F))) *
           (1.0F / (3 * steps - 1));
  }
};

/// Gains that make the mean light gray. The table holds them, then the last frame's three means.
struct GrayWorld {
  static constexpr const char* name = "white_balance::GrayWorld";
  static constexpr float cut_distance = 0.08F;  ///< Of a channel's mean, from one frame to the next.
  static constexpr float largest_gain = 1.6F;   ///< A scene that is truly of one colour is left so.

  template <class Team>
  static void reduce(Team& team, const unsigned* counts, int bins, float* table, const float* values) {
    const common::Share share(team, steps);
    float means[3];
    for (int channel = 0; channel < 3; ++channel) {
      double pixels = 0;
      double light = 0;
      for (int step = share.begin; step < share.end; ++step) {
        pixels += counts[channel * steps + step];
        light +=
            counts[channel * steps + step] * static_cast<double>(powf(step / (steps - 1.0F), display_gamma));
      }
      pixels = team.sum(pixels).total;
      means[channel] =
          pixels == 0 ? 0 : powf(static_cast<float>(team.sum(light).total / pixels), 1 / display_gamma);
    }
    if (team.index != 0) return;
    const bool is_lit = fminf(fminf(means[0], means[1]), means[2]) > 0.02F;
    const float gray = 0.2126F * means[0] + 0.7152F * means[1] + 0.0722F * means[2];
    float keep = table[bins] != 0 ? values[0] : 0;
    for (int channel = 0; channel < 3; ++channel)
      keep = fabsf(means[channel] - table[3 + channel]) > cut_distance ? 0 : keep;
    for (int channel = 0; channel < 3; ++channel) {
      const float gain = is_lit ? fminf(fmaxf(gray / means[channel], 1 / largest_gain), largest_gain) : 1;
      table[channel] = gain + keep * (table[channel] - gain);
      table[3 + channel] = means[channel];
    }
    table[bins] = 1;
  }
};

struct Gain : common::OfColour {
  static constexpr const char* name = "white_balance::Gain";

  static void apply(Lane* p, const Site& /*site*/, const Arguments& a) {
    FRAMEFUSE_UNROLL
    for (int channel = 0; channel < 3; ++channel) {
      const float gain = a.values[channel] * (a.table != nullptr ? a.table[channel] : 1);
      p[channel] = common::bounded(p[channel] * gain, p[channel], 0, 1);
    }
  }
};

using Ops = OpList<Pick, Gain>;

#ifdef FRAMEFUSE_DESCRIBE
/// Gains that make a black body of this temperature as white as one of 6500 K, at the same luma.
inline std::vector<double> manual_gains(double kelvin, double tint) {
  std::vector<double> gains(3);
  for (int channel = 0; channel < 3; ++channel)
    gains[channel] = std::pow(black_body(6500)[channel] / black_body(kelvin)[channel], 1 / display_gamma);
  gains[1] *= std::exp2(-tint / 2);
  const double luma = 0.2126 * gains[0] + 0.7152 * gains[1] + 0.0722 * gains[2];
  for (double& gain : gains) gain /= luma;
  return gains;
}

inline bool is_automatic(const FilterSpec& filter) {
  const std::string& mode = filter.text("mode");
  return mode == "auto" ||
         (mode == "default" && filter.number("temperature") == 6500 && filter.number("tint") == 0);
}

inline bool is_recursive(const FilterSpec& filter) { return is_automatic(filter) && common::smooths(filter); }

inline void lower(ChainBuilder& chain, const FilterSpec& filter) {
  chain.use_rgb();
  const int table = is_automatic(filter) ? chain.histogram<GrayWorld>(3 * steps, {filter.number("smoothing")},
                                                                      chain.call<Pick>({}))
                                         : -1;
  chain.apply<Gain>(manual_gains(filter.number("temperature"), filter.number("tint")), {0, table});
}

inline FilterType describe() {
  return {.name = "white_balance",
          .help = "Removes a colour cast: by the light's temperature, or by making the picture's mean gray.",
          .parameters =
              {Parameter::choice(
                   "mode", {"default", "auto", "manual"},
                   "The default is auto until temperature or tint is set; with auto, those apply on top."),
               Parameter::number("temperature", 6500, 2000, 15000,
                                 "The light's colour, in kelvin; below 6500 cools the picture."),
               Parameter::number("tint", 0, -1, 1, "Above 0 takes green away, below 0 magenta."),
               common::smoothing("balance")},
          .lower = lower,
          .reshape = common::may_add_colour,
          .is_recursive = is_recursive};
}
#endif

}  // namespace white_balance
