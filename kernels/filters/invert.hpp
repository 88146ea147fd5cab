namespace invert {

using Ops = OpList<>;

#ifdef FRAMEFUSE_DESCRIBE
inline void lower(ChainBuilder& chain, const FilterSpec& /*filter*/) {
  Matrix matrix;
  for (int channel = 0; channel < 3; ++channel) {
    matrix.rows[channel][channel] = -1;
    matrix.rows[channel][4] = 1;
  }
  chain.use_rgb();
  chain.transform(matrix);
}

inline FilterType describe() {
  return {"invert", "Makes a negative: 1 - value in red, green and blue.", {}, lower};
}
#endif

}  // namespace invert
