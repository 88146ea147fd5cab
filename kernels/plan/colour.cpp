#include "kernels/plan/colour.hpp"

#include <algorithm>

#include "framefuse/error.hpp"

namespace framefuse {
namespace {

struct LumaWeights {
  double red;
  double blue;
  [[nodiscard]] double green() const { return 1 - red - blue; }
};

/// ITU-T H.273, table 4, in the order of ColourMatrix.
LumaWeights weights_of(ColourMatrix matrix) {
  if (matrix == ColourMatrix::other) {
    throw ConfigError(
        "The filters or the output need the video's colours converted, and its matrix (YCgCo, ICtCp or the "
        "like) is not supported. If that tag is wrong, start with a filter such as "
        "'colorspace from_matrix=bt2020'.");
  }
  static constexpr std::array<LumaWeights, 5> weights{
      {{0.299, 0.114}, {0.2126, 0.0722}, {0.2627, 0.0593}, {0.212, 0.087}, {0.30, 0.11}}};
  return weights.at(static_cast<std::size_t>(matrix));
}

/// A channel's zero and its span, as fractions of the largest code.
struct Range {
  double zero = 0;
  double span = 1;
};

Range range_of(const ImageType& type, int channel) {
  if (type.format->model == ColourModel::rgb || type.format->is_float() || channel == 3) return {};
  const double unit = static_cast<double>(1 << (type.format->depth - 8)) / largest_code(*type.format);
  const bool limited = is_limited_range(type);
  if (channel == 0) return limited ? Range{16 * unit, 219 * unit} : Range{};
  return {128 * unit, limited ? 224 * unit : 1};
}

}  // namespace

Matrix rgb_to_yuv(ColourMatrix matrix) {
  const LumaWeights k = weights_of(matrix);
  const double u = 0.5 / (1 - k.blue);
  const double v = 0.5 / (1 - k.red);
  Matrix result;
  result.rows[0] = {k.red, k.green(), k.blue, 0, 0};
  result.rows[1] = {-k.red * u, -k.green() * u, 0.5, 0, 0};
  result.rows[2] = {0.5, -k.green() * v, -k.blue * v, 0, 0};
  return result;
}

Matrix yuv_to_rgb(ColourMatrix matrix) {
  const LumaWeights k = weights_of(matrix);
  const double u = 2 * (1 - k.blue);
  const double v = 2 * (1 - k.red);
  Matrix result;
  result.rows[0] = {1, 0, v, 0, 0};
  result.rows[1] = {1, -k.blue * u / k.green(), -k.red * v / k.green(), 0, 0};
  result.rows[2] = {1, u, 0, 0, 0};
  return result;
}

Matrix unpack_range(const ImageType& type) {
  Matrix result;
  for (int channel = 0; channel < 4; ++channel) {
    const Range range = range_of(type, channel);
    const bool stored = type.format->components[channel].plane >= 0;
    result.rows[channel][channel] = stored ? 1 / range.span : 0;
    result.rows[channel][4] = stored ? -range.zero / range.span : channel == 3 ? 1 : 0;
  }
  return result;
}

Matrix pack_range(const ImageType& type) {
  Matrix result;
  for (int channel = 0; channel < 4; ++channel) {
    const Range range = range_of(type, channel);
    result.rows[channel][channel] = range.span;
    result.rows[channel][4] = range.zero;
  }
  return result;
}

bool is_limited_range(const ImageType& type) {
  return type.format->model != ColourModel::rgb && !type.format->is_float() && !type.colour.full_range;
}

int largest_code(const PixelFormat& format) { return (1 << std::min(format.depth, 16)) - 1; }

int luma_steps(const ImageType& type) {
  return is_limited_range(type) ? 219 << (type.format->depth - 8) : largest_code(*type.format);
}

}  // namespace framefuse
