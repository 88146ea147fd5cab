#include "kernels/filters/light.hpp"

#include <cmath>

#include "framefuse/error.hpp"

namespace framefuse {
namespace {

// SMPTE ST 2084.
constexpr double pq_m1 = 2610.0 / 16384;
constexpr double pq_m2 = 2523.0 / 32;
constexpr double pq_c2 = 2413.0 / 128;
constexpr double pq_c3 = 2392.0 / 128;
constexpr double pq_c1 = pq_c3 - pq_c2 + 1;
constexpr double pq_peak = 10000 / white_nits;
// ITU-R BT.2100.
constexpr double hlg_a = 0.17883277;
constexpr double hlg_b = 1 - 4 * hlg_a;
constexpr double hlg_c = 0.55991073;

double gamma_of(Transfer transfer) {
  return transfer == Transfer::linear    ? 1
         : transfer == Transfer::gamma22 ? 2.2
         : transfer == Transfer::gamma28 ? 2.8
                                         : 2.4;
}

/// x and y of red, green and blue. All have the white of D65.
std::array<double, 6> chromaticities(Primaries primaries) {
  switch (primaries) {
    case Primaries::bt709:
    case Primaries::unknown:
      return {0.64, 0.33, 0.30, 0.60, 0.15, 0.06};
    case Primaries::bt470bg:
      return {0.64, 0.33, 0.29, 0.60, 0.15, 0.06};
    case Primaries::smpte170m:
    case Primaries::smpte240m:
      return {0.63, 0.34, 0.31, 0.595, 0.155, 0.07};
    case Primaries::bt2020:
      return {0.708, 0.292, 0.170, 0.797, 0.131, 0.046};
    case Primaries::p3:
      return {0.68, 0.32, 0.265, 0.69, 0.15, 0.06};
  }
  throw ConfigError("the input's primaries (code " + std::to_string(static_cast<int>(primaries)) +
                    ") cannot be converted; name the nearest as from_primaries of a colorspace filter");
}

Matrix inverse(const Matrix& matrix) {
  const auto cofactor = [&](int row, int column) {
    const auto at = [&](int down, int across) {
      return matrix.rows[(row + down) % 3][(column + across) % 3];
    };
    return at(1, 1) * at(2, 2) - at(1, 2) * at(2, 1);
  };
  double determinant = 0;
  for (int column = 0; column < 3; ++column) determinant += matrix.rows[0][column] * cofactor(0, column);
  Matrix result;
  for (int i = 0; i < 9; ++i) result.rows[i / 3][i % 3] = cofactor(i % 3, i / 3) / determinant;
  return result;
}

Matrix rgb_to_xyz(Primaries primaries) {
  const auto xy = chromaticities(primaries);
  Matrix result;
  for (int column = 0; column < 3; ++column) {
    result.rows[0][column] = xy[2 * column];
    result.rows[1][column] = xy[2 * column + 1];
    result.rows[2][column] = 1 - xy[2 * column] - xy[2 * column + 1];
  }
  // Each primary is as bright as it takes for the three to add up to white.
  const Matrix back = inverse(result);
  for (int column = 0; column < 3; ++column) {
    const Matrix::Row& row = back.rows[column];
    const double brightness = (row[0] * 0.3127 + row[1] * 0.3290 + row[2] * 0.3583) / 0.3290;
    for (int part = 0; part < 3; ++part) result.rows[part][column] *= brightness;
  }
  return result;
}

}  // namespace

double to_linear(Transfer transfer, double signal) {
  if (transfer == Transfer::srgb)
    return signal <= 0.04045 ? signal / 12.92 : std::pow((signal + 0.055) / 1.055, 2.4);
  if (transfer == Transfer::hlg)
    return signal <= 0.5 ? signal * signal / 3 : (std::exp((signal - hlg_c) / hlg_a) + hlg_b) / 12;
  if (transfer != Transfer::pq) return std::pow(signal, gamma_of(transfer));
  const double root = std::pow(signal, 1 / pq_m2);
  return pq_peak * std::pow(std::max(root - pq_c1, 0.0) / (pq_c2 - pq_c3 * root), 1 / pq_m1);
}

double from_linear(Transfer transfer, double light) {
  if (transfer == Transfer::srgb)
    return light <= 0.0031308 ? light * 12.92 : 1.055 * std::pow(light, 1 / 2.4) - 0.055;
  if (transfer == Transfer::hlg)
    return light <= 1.0 / 12 ? std::sqrt(3 * light) : hlg_a * std::log(12 * light - hlg_b) + hlg_c;
  if (transfer != Transfer::pq) return std::pow(light, 1 / gamma_of(transfer));
  const double root = std::pow(light / pq_peak, pq_m1);
  return std::pow((pq_c1 + pq_c2 * root) / (1 + pq_c3 * root), pq_m2);
}

Matrix change_primaries(Primaries from, Primaries to) {
  return rgb_to_xyz(from).then(inverse(rgb_to_xyz(to)));
}

std::array<double, 3> black_body(double kelvin) {
  // Krystek's fit of the Planckian locus, in CIE 1960 u and v.
  const double t = kelvin;
  const double u =
      (0.860117757 + (1.54118254e-4 + 1.28641212e-7 * t) * t) / (1 + (8.42420235e-4 + 7.08145163e-7 * t) * t);
  const double v = (0.317398726 + (4.22806245e-5 + 4.20481691e-8 * t) * t) /
                   (1 + (-2.89741816e-5 + 1.61456053e-7 * t) * t);
  const Matrix to_rgb = inverse(rgb_to_xyz(Primaries::bt709));
  std::array<double, 3> colour{};
  for (int channel = 0; channel < 3; ++channel) {
    const Matrix::Row& row = to_rgb.rows[channel];
    colour[channel] = (row[0] * 3 * u + row[1] * 2 * v + row[2] * (4 - u - 10 * v)) / (2 * v);
  }
  return colour;
}

}  // namespace framefuse
