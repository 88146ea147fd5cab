#include "pipeline/live/placeholder.hpp"

#include <algorithm>
#include <cmath>

#include "kernels/compiled_chain.hpp"

namespace framefuse {
namespace {

/// The distance to the sign, negative inside it, in units of the picture's shorter side from its centre.
double distance_to_sign(double x, double y) {
  const double body =
      std::hypot(std::max(std::abs(x + 0.03) - 0.07, 0.0), std::max(std::abs(y) - 0.045, 0.0)) - 0.02;
  const double lens = std::max({0.07 - x, x - 0.125, std::abs(y) - 0.6 * (x - 0.04)});
  const double along = std::clamp((x + y) / 2, -0.11, 0.11);
  const double stroke = std::hypot(x - along, y - along) - 0.008;
  return std::min(std::max(std::min(body, lens), 0.012 - stroke), stroke);
}

}  // namespace

void paint_placeholder(const Image& target) {
  constexpr double background = 32;
  constexpr double sign = 128;
  const int width = target.type.width;
  const int height = target.type.height;
  const double unit = std::min(width, height);
  std::vector<std::uint8_t> pixels(static_cast<std::size_t>(width) * height, background);
  const int reach = static_cast<int>(0.15 * unit);
  for (int y = height / 2 - reach; y < height / 2 + reach; ++y) {
    for (int x = width / 2 - reach; x < width / 2 + reach; ++x) {
      const double distance = unit * distance_to_sign((x - width / 2) / unit, (y - height / 2) / unit);
      pixels[static_cast<std::size_t>(y) * width + x] =
          static_cast<std::uint8_t>(std::lerp(background, sign, std::clamp(0.5 - distance, 0.0, 1.0)));
    }
  }
  const Image drawing{{width, height, find_pixel_format("gray"), {.full_range = true}},
                      {{{pixels.data(), width}}}};
  CompiledChain(make_cpu_backend(1), {}, {drawing.type, target.type, {}}).run(drawing, target, {});
}

}  // namespace framefuse
