namespace levels {

struct Stretch : common::OfChannel {
  static constexpr const char* name = "levels::Stretch";
  static constexpr bool placeless = true;
  enum { gain, lift, exponent, black, white };
  static constexpr int often_one = exponent;

  static void apply(Lane* p, const Site& /*site*/, const Arguments& a) {
    Lane value = unit(mul_add(p[0], a.values[gain], a.values[lift]));
    if (a.values[exponent] != 1)
      value = if_less(0.0F, value, power(at_least(value, 1e-30F), a.values[exponent]), 0.0F);
    p[0] = common::mix(a.values[black], a.values[white], value);
  }
};

using Ops = OpList<Stretch>;

#ifdef FRAMEFUSE_DESCRIBE
inline void declare(FilterSpec& filter, const Origin& /*origin*/) {
  if (filter.number("white") - filter.number("black") < 1e-4)
    throw KeyError(filter, "white", "must be above black");
}

inline void lower(ChainBuilder& chain, const FilterSpec& filter) {
  const double gain = 1 / (filter.number("white") - filter.number("black"));
  chain.use_rgb();
  for (int channel = 0; channel < 3; ++channel) {
    chain.apply<Stretch>({gain, -filter.number("black") * gain, 1 / filter.number("gamma"),
                          filter.number("output_black"), filter.number("output_white")},
                         {channel});
  }
}

inline FilterType describe() {
  return {"levels",
          "Stretches red, green and blue between a black point and a white point.",
          {Parameter::number("black", 0, 0, 1, "What becomes black."),
           Parameter::number("white", 1, 0, 1, "What becomes white."),
           Parameter::number("gamma", 1, 0.1, 10, "Above 1 lifts the middle tones."),
           Parameter::number("output_black", 0, 0, 1, "Where black then lies."),
           Parameter::number("output_white", 1, 0, 1, "Where white then lies.")},
          lower,
          declare};
}
#endif

}  // namespace levels
