#include "kernels/plan/resampling.hpp"

#include <algorithm>
#include <cmath>
#include <numbers>
#include <numeric>

namespace framefuse {
namespace {

/// What keeps a Gaussian's error within a small part of one code value.
struct Precision {
  double reach = 1;    ///< Sigmas at which it is cut off.
  double density = 1;  ///< Samples that a sigma needs, where a blur is done at a lower resolution.

  explicit Precision(int largest_code) {
    const double tolerance = 0.15 / largest_code;
    while (std::erfc(reach / std::numbers::sqrt2) > tolerance) reach += 0.05;
    density = std::sqrt(2 * std::log(2 / tolerance)) / std::numbers::pi;
  }

  [[nodiscard]] int radius(double sigma) const { return std::max(1, static_cast<int>(reach * sigma + 0.5)); }
};

auto bell(double sigma) {
  return [sigma](double distance) { return std::exp(-distance * distance / (2 * sigma * sigma)); };
}

/// One axis of a wide blur, as `levels` steps down and as many up. Two Gaussians in a row make a wider
/// one, and between them few samples suffice, so the cost does not grow with sigma.
std::vector<Resampling> pyramid(bool vertical, int size, double sigma, int levels,
                                const Precision& precision) {
  const auto sample = [&](int inputs, int outputs, double origin, double step, double width) {
    return make_resampling(vertical, inputs, outputs, origin, step, precision.reach * width + 0.5,
                           bell(width));
  };
  const double factor = std::pow(sigma / precision.density, 1.0 / levels);
  if (factor < 1.5 && levels == 1) return {sample(size, size, 0, 1, sigma), sample(size, size, 0, 1, 0.01)};
  const double outer = factor * precision.density;
  const double each = outer / std::numbers::sqrt2;
  // Past the margin the small picture holds the edge's value alone, so repeating its edge is exact.
  const int margin = static_cast<int>(precision.reach * each / factor) + 2;
  const int small = static_cast<int>((size - 1) / factor) + 2 + 2 * margin;
  std::vector<Resampling> steps{sample(size, small, -margin * factor, factor, each)};
  if (levels > 1) {
    const double rest = std::sqrt(sigma * sigma - outer * outer) / factor;
    std::ranges::move(pyramid(vertical, small, rest, levels - 1, precision), std::back_inserter(steps));
  }
  steps.push_back(sample(small, size, margin, 1 / factor, each / factor));
  return steps;
}

}  // namespace

Resampling make_resampling(bool vertical, int inputs, int outputs, double origin, double step, double reach,
                           const std::function<double(double)>& weight) {
  // An output's inputs run from above centre - reach up to centre + reach.
  const auto start_of = [&](int output) {
    return static_cast<int>(std::floor(origin + output * step - reach + 1e-9)) + 1;
  };
  int window = 1;
  for (int output = 0; output < outputs; ++output) {
    window = std::max(
        window, static_cast<int>(std::floor(origin + output * step + reach + 1e-9)) + 1 - start_of(output));
  }
  Resampling result{vertical, std::min(window, inputs), {}, {}};
  result.weights.resize(static_cast<std::size_t>(result.taps) * outputs);
  for (int output = 0; output < outputs; ++output) {
    const int start = start_of(output);
    const int first = result.first.emplace_back(std::clamp(start, 0, inputs - result.taps));
    std::vector<double> weights(result.taps);
    for (int input = start; input < start + window; ++input) {
      weights[std::clamp(input, 0, inputs - 1) - first] += weight(input - (origin + output * step));
    }
    const double sum = std::accumulate(weights.begin(), weights.end(), 0.0);
    for (std::size_t tap = 0; tap < weights.size(); ++tap) {
      result.weights[tap * outputs + output] = static_cast<float>(weights[tap] / sum);
    }
  }
  return result;
}

double box_weight(double distance, double width) {
  return std::max(0.0, std::min(distance + 0.5, width / 2) - std::max(distance - 0.5, -width / 2));
}

std::vector<float> half_kernel(int radius, const std::function<double(double)>& weight) {
  double sum = 0;
  for (int tap = -radius; tap <= radius; ++tap) sum += weight(tap);
  std::vector<float> weights;
  for (int tap = 0; tap <= radius; ++tap) weights.push_back(static_cast<float>(weight(tap) / sum));
  return weights;
}

std::vector<Core> gaussian_cores(Size size, double sigma, double sigma_x, double sigma_y, int largest_code) {
  const Precision precision(largest_code);
  if (precision.radius(sigma) <= max_convolution_radius) {
    return {Convolution{half_kernel(precision.radius(sigma_x), bell(sigma_x)),
                        half_kernel(precision.radius(sigma_y), bell(sigma_y))}};
  }
  // Rows go first and come back last: their steps are the cheap ones at full size.
  const int levels = sigma > 40 ? 2 : 1;
  const auto rows = pyramid(true, size.height, sigma_y, levels, precision);
  const auto columns = pyramid(false, size.width, sigma_x, levels, precision);
  std::vector<Core> cores(rows.begin(), rows.end());
  cores.insert(cores.begin() + levels, columns.begin(), columns.end());
  return cores;
}

}  // namespace framefuse
