namespace flip {

using Ops = OpList<>;

#ifdef FRAMEFUSE_DESCRIBE
inline void lower(ChainBuilder& chain, const FilterSpec& filter) {
  const std::string& direction = filter.text("direction");
  common::reframe(chain, {{0, 0, {chain.before().width, chain.before().height}},
                          {direction != "vertical", direction != "horizontal"}});
}

inline FilterType describe() {
  return {"flip",
          "Mirrors the picture.",
          {Parameter::choice("direction", {"horizontal", "vertical", "both"},
                             "Horizontal swaps left and right.")},
          lower};
}
#endif

}  // namespace flip
