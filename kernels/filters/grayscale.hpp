namespace grayscale {

using Ops = OpList<>;

#ifdef FRAMEFUSE_DESCRIBE
inline void lower(ChainBuilder& chain, const FilterSpec& filter) {
  const std::string& weights = filter.text("weights");
  if (weights == "auto") return common::remove_colour(chain);
  Matrix matrix;
  chain.use_rgb();
  matrix.rows[0] = matrix.rows[1] = matrix.rows[2] =
      weights == "average"
          ? Matrix::Row{1.0 / 3, 1.0 / 3, 1.0 / 3, 0, 0}
          : rgb_to_yuv(weights == "bt709" ? ColourMatrix::bt709 : ColourMatrix::bt601).rows[0];
  chain.transform(matrix);
}

inline FilterType describe() {
  return {"grayscale",
          "Removes colour and keeps alpha.",
          {Parameter::choice(
              "weights", {"auto", "bt601", "bt709", "average"},
              "How red, green and blue count; auto is a YUV source's own luma, and bt601 for RGB.")},
          lower};
}
#endif

}  // namespace grayscale
