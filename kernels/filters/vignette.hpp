namespace vignette {

/// Scaling Y, U and V is scaling red, green and blue, so it works on either.
template <ChannelSet Channels>
struct Darken {
  static constexpr const char* name =
      Channels == luma_channel ? "vignette::Darken<1>" : "vignette::Darken<6>";
  static constexpr ChannelSet reads = Channels;
  static constexpr ChannelSet writes = Channels;
  enum { amount, gain_x, gain_y, per_softness, start };

  static void apply(Lane* p, const Site& site, const Arguments& a) {
    const Lane x = mul_add(site.x, a.values[gain_x], -0.70710678F);
    const float y = site.y * a.values[gain_y] - 0.70710678F;
    const Lane shade =
        common::smooth_step(mul_add(root(mul_add(x, x, y * y)), a.values[per_softness], a.values[start]));
    const Lane gain = mul_add(shade, -a.values[amount], 1.0F);
    FRAMEFUSE_UNROLL
    for (int channel = 0; channel < 3; ++channel) {
      if (contains(Channels, channel)) p[channel] = p[channel] * gain;
    }
  }
};

using Ops = OpList<Darken<luma_channel>, Darken<chroma_channels>>;

#ifdef FRAMEFUSE_DESCRIBE
inline void lower(ChainBuilder& chain, const FilterSpec& filter) {
  const double softness = filter.number("softness");
  const std::vector<double> values{filter.number("amount"), std::numbers::sqrt2 / chain.before().width,
                                   std::numbers::sqrt2 / chain.before().height, 1 / softness,
                                   -filter.number("radius") / softness};
  chain.apply<Darken<luma_channel>>(values);
  if (!chain.is_gray()) chain.apply<Darken<chroma_channels>>(values);
}

inline FilterType describe() {
  return {"vignette",
          "Darkens the picture towards its corners, in an ellipse of its own shape.",
          {Parameter::number("amount", 0.5, 0, 1, "How much is taken away at most."),
           Parameter::number("radius", 0.4, 0, 1, "Where it starts; 0 is the centre and 1 a corner."),
           Parameter::number("softness", 0.7, 0.01, 2, "The distance over which it grows.")},
          lower};
}
#endif

}  // namespace vignette
