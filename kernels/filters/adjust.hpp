namespace adjust {

struct Luma : common::OfChannel {
  static constexpr const char* name = "adjust::Luma";
  static constexpr bool placeless = true;
  enum { gain, lift, exponent, lowest, highest };
  static constexpr int often_one = exponent;

  static void apply(Lane* p, const Site& /*site*/, const Arguments& a) {
    Lane y = mul_add(p[0], a.values[gain], a.values[lift]);
    if (a.values[exponent] != 1) {
      y = at_most(y, 0.0F) + power(at_least(y, 1e-30F), a.values[exponent]);  // Below black it stays linear.
    }
    p[0] = common::bounded(y, p[0], a.values[lowest], a.values[highest]);
  }
};

struct Chroma {
  static constexpr const char* name = "adjust::Chroma";
  static constexpr bool placeless = true;
  static constexpr ChannelSet reads = chroma_channels;
  static constexpr ChannelSet writes = chroma_channels;
  enum { cosine, sine, largest };

  static void apply(Lane* p, const Site& /*site*/, const Arguments& a) {
    const Lane u = mul_add(p[1], a.values[cosine], p[2] * -a.values[sine]);
    const Lane v = mul_add(p[2], a.values[cosine], p[1] * a.values[sine]);
    p[1] = common::bounded(u, p[1], -a.values[largest], a.values[largest]);
    p[2] = common::bounded(v, p[2], -a.values[largest], a.values[largest]);
  }
};

using Ops = OpList<Luma, Chroma>;

#ifdef FRAMEFUSE_DESCRIBE
inline void lower(ChainBuilder& chain, const FilterSpec& filter) {
  const double contrast = filter.number("contrast");
  const double angle = filter.number("hue") * std::numbers::pi / 180;
  const double gain = contrast * filter.number("saturation");
  chain.use_yuv();
  const auto [black, white] = common::legal_range(chain, 0);
  chain.apply<Luma>(
      {contrast, filter.number("brightness") + (1 - contrast) / 2, 1 / filter.number("gamma"), black, white});
  if (!chain.is_gray())
    chain.apply<Chroma>({gain * std::cos(angle), gain * std::sin(angle), common::legal_range(chain, 1)[1]});
}

inline FilterType describe() {
  return {
      "adjust",
      "Changes contrast, then brightness and gamma; and saturation and hue.",
      {Parameter::number("brightness", 0, -1, 1, "Added to red, green and blue; 1 turns black into white."),
       Parameter::number("contrast", 1, 0, 10, "Scales red, green and blue around middle gray."),
       Parameter::number("saturation", 1, 0, 10, "Scales chroma; 0 is gray."),
       Parameter::number("gamma", 1, 0.1, 10, "Raises luma to 1 / gamma; above 1 lifts the shadows."),
       Parameter::number("hue", 0, -360, 360,
                         "Turns the hue, in degrees; positive takes red towards green.")},
      lower};
}
#endif

}  // namespace adjust
