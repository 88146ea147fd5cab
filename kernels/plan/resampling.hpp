#pragma once

#include <functional>

#include "kernels/plan/plan.hpp"

namespace framefuse {

/// Output i is a weighted mean of the inputs within `reach` of origin + i * step, with the edges repeated.
/// `weight` takes an input's distance from there, and is positive at some input in reach.
Resampling make_resampling(bool vertical, int inputs, int outputs, double origin, double step, double reach,
                           const std::function<double(double distance)>& weight);

/// The weight of a sample in a box of `width` samples: the share of it that the box covers.
double box_weight(double distance, double width);

/// Half of a convolution's weights, from the centre outwards, scaled so that the whole sums to 1.
std::vector<float> half_kernel(int radius, const std::function<double(double distance)>& weight);

/// A Gaussian within a small part of one code value, with `sigma_x` and `sigma_y` in samples. `sigma`, in
/// pixels, decides how many cores it takes, so that all planes of a picture take equally many.
std::vector<Core> gaussian_cores(Size size, double sigma, double sigma_x, double sigma_y, int largest_code);

}  // namespace framefuse
