namespace tonemap {

/// Scales all three channels by the table's gain for the brightest, which keeps the hue.
struct Compress : common::OfColour {
  static constexpr const char* name = "tonemap::Compress";
  enum { last, per_peak };

  static void apply(Lane* p, const Site& /*site*/, const Arguments& a) {
    const Lane brightest = at_least(at_least(at_least(p[0], p[1]), p[2]), 0.0F) * a.values[per_peak];
    const Lane gain =
        common::interpolate(a.table, a.values[last], root(root(brightest))) / at_least(brightest, 1.0F);
    for (int channel = 0; channel < 3; ++channel) p[channel] = p[channel] * gain;
  }
};

using Ops = OpList<Compress>;

#ifdef FRAMEFUSE_DESCRIBE
/// The EETF of ITU-R BT.2390, with black at zero: in PQ, straight up to a knee and then a Hermite spline.
inline double compressed(double light, double source_peak, double target_peak) {
  const double top = from_linear(Transfer::pq, source_peak);
  const double limit = from_linear(Transfer::pq, target_peak) / top;
  const double knee = 1.5 * limit - 0.5;
  const double signal = from_linear(Transfer::pq, light) / top;
  if (signal <= knee || limit >= 1) return light;
  const double t = (signal - knee) / (1 - knee);
  return to_linear(Transfer::pq,
                   top * (std::lerp(knee, limit, t * t * (3 - 2 * t)) + t * (1 - t) * (1 - t) * (1 - knee)));
}

inline void reshape(PictureFacts& facts, const FilterSpec& /*filter*/) {
  if (!is_hdr(facts.signal.transfer)) return;
  facts.signal = {facts.signal.pixel_aspect, Primaries::bt709, Transfer::bt709};
  facts.matrix = ColourMatrix::bt709;
  facts.full_range = false;
  facts.depth = 8;
  facts.recoloured = true;
}

inline void lower(ChainBuilder& chain, const FilterSpec& filter) {
  const Signal& source = chain.before().signal;
  if (!is_hdr(source.transfer)) return;
  const bool is_told = source.transfer == Transfer::pq && source.peak_nits >= 100;
  const double peak = (filter.number("peak") > 0 ? filter.number("peak")
                       : is_told                 ? std::min(source.peak_nits, 1e4)
                                                 : hlg_peak_nits) /
                      white_nits;
  const double white = filter.number("white") / white_nits;
  common::decode_light(chain, source.transfer);
  chain.transform(change_primaries(common::primaries_of(chain, source), Primaries::bt709));
  const double top = std::max(peak, white);
  const int gains = common::tabulate(chain, [&](double fourth_root) {
    const double light = std::max(top * std::pow(fourth_root, 4), 1e-9);
    return compressed(light, top, white) / light / white;
  });
  chain.apply<Compress>({common::curve_steps, 1 / top}, {0, gains});
  common::encode_light(chain, Transfer::bt709);
}

inline FilterType describe() {
  return {.name = "tonemap",
          .help = "Turns PQ or HLG into 8-bit BT.709 by the curve of BT.2390. Other input is left as it is.",
          .parameters = {Parameter::number(
                             "peak", 0, 0, 10000,
                             "The input's brightest light, in nits; 0 takes it from the file, or else 1000."),
                         Parameter::number("white", white_nits, 50, 1000,
                                           "The nits that the output's white stands for; less is brighter.")},
          .lower = lower,
          .reshape = reshape,
          .takes_scope = false};
}
#endif

}  // namespace tonemap
