namespace blur {

using Ops = OpList<>;

#ifdef FRAMEFUSE_DESCRIBE
inline void lower(ChainBuilder& chain, const FilterSpec& filter) {
  common::weighing_by_alpha(chain, [&] { common::gaussian(chain, filter.number("sigma")); });
}

inline FilterType describe() {
  return {"blur",
          "A Gaussian blur, with the edges repeated.",
          {Parameter::number("sigma", 2, 0.1, 500, "The standard deviation, in pixels.")},
          lower};
}
#endif

}  // namespace blur
