namespace deband {

/// The channel holds the blurred picture, and the source the banded one.
struct Smooth : common::OfChannel {
  static constexpr const char* name = "deband::Smooth";
  static constexpr int reach = 0;
  enum { per_threshold, grain, density_x, density_y };

  static void apply(Lane* p, const Site& site, const Arguments& a) {
    const Lane banded = read(a.sources[0], site);
    const Lane flat =
        common::smooth_step(mul_add(magnitude(p[0] - banded), -2 * a.values[per_threshold], 2.0F));
    p[0] = common::mix(
        banded,
        mul_add(common::dither(site, a.values[density_x], a.values[density_y]), a.values[grain], p[0]), flat);
  }
};

using Ops = OpList<Smooth>;

#ifdef FRAMEFUSE_DESCRIBE
inline void lower(ChainBuilder& chain, const FilterSpec& filter) {
  chain.use_own_planes();
  const Held banded = chain.hold();
  const ChannelSet channels = chain.varying();
  common::gaussian(chain, filter.number("radius") / 2);
  common::for_each_channel(channels, [&](int channel) {
    const Lattice& lattice = banded[channel].lattice;
    if (channel == 3) return chain.apply<common::Restore>({}, {channel, -1, {banded[channel]}});
    chain.apply<Smooth>({255 / filter.number("threshold"), 0.95 / luma_steps(chain.output()),
                         1 / lattice.spacing_x, 1 / lattice.spacing_y},
                        {channel, -1, {banded[channel]}});
  });
}

inline FilterType describe() {
  return {"deband",
          "Turns the steps of a smooth gradient into a dithered slope, and leaves detail alone.",
          {Parameter::number("threshold", 3, 0.5, 32, "The most that a pixel may change, in 255ths."),
           Parameter::number("radius", 24, 10, 200, "The width of the bands to smooth, in pixels.")},
          lower};
}
#endif

}  // namespace deband
