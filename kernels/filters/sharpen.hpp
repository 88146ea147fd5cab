namespace sharpen {

/// The channel holds the blurred picture, and the source the sharp one.
struct Unsharp : common::OfChannel {
  static constexpr const char* name = "sharpen::Unsharp";
  static constexpr int reach = 0;
  enum { amount, lowest, highest };

  static void apply(Lane* p, const Site& site, const Arguments& a) {
    const Lane sharp = read(a.sources[0], site);
    p[0] = common::bounded(mul_add(sharp - p[0], a.values[amount], sharp), sharp, a.values[lowest],
                           a.values[highest]);
  }
};

using Ops = OpList<Unsharp>;

#ifdef FRAMEFUSE_DESCRIBE
inline void lower(ChainBuilder& chain, const FilterSpec& filter) {
  chain.use_yuv();
  const Held sharp = chain.hold();
  const ChannelSet others = chain.varying() & ~luma_channel;
  common::gaussian(chain, filter.number("sigma"));
  const auto [black, white] = common::legal_range(chain, 0);
  chain.apply<Unsharp>({filter.number("amount"), black, white}, {0, -1, {sharp[0]}});
  common::for_each_channel(others, [&](int channel) {
    chain.apply<common::Restore>({}, {channel, -1, {sharp[channel]}});
  });
}

inline FilterType describe() {
  return {
      "sharpen",
      "An unsharp mask on luma.",
      {Parameter::number("amount", 1, 0, 10, "How much of the detail is added again."),
       Parameter::number("sigma", 1, 0.1, 100, "The size of that detail, as the sigma of a blur in pixels.")},
      lower};
}
#endif

}  // namespace sharpen
