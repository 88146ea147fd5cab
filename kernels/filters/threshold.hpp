namespace threshold {

template <bool Soft>
struct Step : common::OfChannel {
  static constexpr const char* name = Soft ? "threshold::Step<true>" : "threshold::Step<false>";
  static constexpr bool placeless = true;
  enum { level, steepness };

  static void apply(Lane* p, const Site& /*site*/, const Arguments& a) {
    p[0] = Soft ? common::smooth_step(mul_add(p[0] - a.values[level], a.values[steepness], 0.5F))
                : if_less(a.values[level], p[0], 1.0F, 0.0F);
  }
};

using Ops = OpList<Step<false>, Step<true>>;

#ifdef FRAMEFUSE_DESCRIBE
inline void lower(ChainBuilder& chain, const FilterSpec& filter) {
  common::remove_colour(chain);
  // The margin keeps a luma of exactly the level black, however it was rounded.
  const std::vector<double> values{filter.number("level") + 1e-6,
                                   1 / std::max(filter.number("softness"), 1e-12)};
  filter.number("softness") > 0 ? chain.apply<Step<true>>(values) : chain.apply<Step<false>>(values);
}

inline FilterType describe() {
  return {"threshold",
          "Makes each pixel white where its luma is above a level, and otherwise black.",
          {Parameter::number("level", 0.5, 0, 1, "From black to white."),
           Parameter::number("softness", 0, 0, 1, "The width of a smooth step around the level.")},
          lower};
}
#endif

}  // namespace threshold
