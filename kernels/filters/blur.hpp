namespace blur {

/// Weighs colour by alpha, so that what is transparent does not bleed. The small floor keeps the colour
/// of wholly transparent areas defined.
template <bool Undo>
struct Weigh {
  static constexpr const char* name = Undo ? "blur::Weigh<true>" : "blur::Weigh<false>";
  static constexpr ChannelSet reads = all_channels;
  static constexpr ChannelSet writes = colour_channels;

  static void apply(Channels& p, const Arguments& /*a*/) {
    const Lane weight = at_least(p[3], 0.0F) + 1e-5F;
    const Lane factor = Undo ? Lane(1.0F) / weight : weight;
    for (int channel = 0; channel < 3; ++channel) p[channel] = p[channel] * factor;
  }
};

using Ops = OpList<Weigh<false>, Weigh<true>>;

#ifdef FRAMEFUSE_DESCRIBE
/// What keeps the error within a small part of one code value of the output.
struct Precision {
  double reach = 1;    ///< Sigmas at which a Gaussian is cut off.
  double density = 1;  ///< Samples that a sigma needs, where a blur is done at a lower resolution.

  explicit Precision(int largest_code) {
    const double tolerance = 0.15 / largest_code;
    while (std::erfc(reach / std::numbers::sqrt2) > tolerance) reach += 0.05;
    density = std::sqrt(2 * std::log(2 / tolerance)) / std::numbers::pi;
  }

  [[nodiscard]] int radius(double sigma) const { return std::max(1, static_cast<int>(reach * sigma + 0.5)); }
};

inline double bell(double distance, double sigma) {
  return std::exp(-distance * distance / (2 * sigma * sigma));
}

inline std::vector<float> half_kernel(double sigma, const Precision& precision) {
  const int radius = precision.radius(sigma);
  double sum = 0;
  for (int tap = -radius; tap <= radius; ++tap) sum += bell(tap, sigma);
  std::vector<float> weights;
  for (int tap = 0; tap <= radius; ++tap) weights.push_back(static_cast<float>(bell(tap, sigma) / sum));
  return weights;
}

/// Output i is a Gaussian of the input around origin + i * step, with the input's edges repeated.
inline Resampling sample(bool vertical, int inputs, int outputs, double origin, double step, double sigma,
                         const Precision& precision) {
  const int window = sigma == 0 ? 1 : static_cast<int>(2 * precision.reach * sigma) + 2;
  Resampling result{vertical, std::min(window, inputs), {}, {}};
  result.weights.resize(static_cast<std::size_t>(result.taps) * outputs);
  for (int output = 0; output < outputs; ++output) {
    const double centre = origin + output * step;
    const int start = static_cast<int>(std::lround(centre - (window - 1) / 2.0));
    const int first = result.first.emplace_back(std::clamp(start, 0, inputs - result.taps));
    std::vector<double> weights(result.taps);
    for (int input = start; input < start + window; ++input) {
      weights[std::clamp(input, 0, inputs - 1) - first] += sigma == 0 ? 1 : bell(input - centre, sigma);
    }
    const double sum = std::accumulate(weights.begin(), weights.end(), 0.0);
    for (std::size_t tap = 0; tap < weights.size(); ++tap) {
      result.weights[tap * outputs + output] = static_cast<float>(weights[tap] / sum);
    }
  }
  return result;
}

/// One axis of a wide blur, as `levels` steps down and as many up. Two Gaussians in a row make a wider
/// one, and between them few samples suffice, so the cost does not grow with sigma.
inline std::vector<Resampling> pyramid(bool vertical, int size, double sigma, int levels,
                                       const Precision& precision) {
  const double factor = std::pow(sigma / precision.density, 1.0 / levels);
  if (factor < 1.5 && levels == 1) {
    return {sample(vertical, size, size, 0, 1, sigma, precision),
            sample(vertical, size, size, 0, 1, 0, precision)};
  }
  const double outer = factor * precision.density;
  const double each = outer / std::numbers::sqrt2;
  // Past the margin the small picture holds the edge's value alone, so repeating its edge is exact.
  const int margin = static_cast<int>(precision.reach * each / factor) + 2;
  const int small = static_cast<int>((size - 1) / factor) + 2 + 2 * margin;
  std::vector<Resampling> steps{sample(vertical, size, small, -margin * factor, factor, each, precision)};
  if (levels > 1) {
    const double rest = std::sqrt(sigma * sigma - outer * outer) / factor;
    std::ranges::move(pyramid(vertical, small, rest, levels - 1, precision), std::back_inserter(steps));
  }
  steps.push_back(sample(vertical, small, size, margin, 1 / factor, each / factor, precision));
  return steps;
}

inline void lower(ChainBuilder& chain, const FilterSpec& filter) {
  const double sigma = filter.number("sigma");
  const Precision precision(largest_code(*chain.output().format));
  const bool weigh = chain.alpha_matters();
  if (weigh) chain.apply<Weigh<false>>({});
  chain.separable([&](const Grid& grid) -> std::vector<Core> {
    const double across = sigma / grid.spacing_x;
    const double down = sigma / grid.spacing_y;
    if (precision.radius(sigma) <= max_convolution_radius) {
      return {Convolution{half_kernel(across, precision), half_kernel(down, precision)}};
    }
    // Rows go first and come back last: their steps are the cheap ones at full size.
    const int levels = sigma > 40 ? 2 : 1;
    const auto rows = pyramid(true, grid.size.height, down, levels, precision);
    const auto columns = pyramid(false, grid.size.width, across, levels, precision);
    std::vector<Core> cores(rows.begin(), rows.end());
    cores.insert(cores.begin() + levels, columns.begin(), columns.end());
    return cores;
  });
  if (weigh) chain.apply<Weigh<true>>({});
}

inline FilterType describe() {
  return {"blur",
          "A Gaussian blur, with the edges repeated.",
          {Parameter::number("sigma", 2, 0.1, 500, "The standard deviation, in pixels.")},
          lower};
}
#endif

}  // namespace blur
