#include "kernels/cpu/pieces.hpp"

#include <algorithm>
#include <cmath>
#include <numbers>

namespace framefuse {
namespace {

using Polynomial = std::array<double, Pieces::degree + 1>;

/// Through `values` at `places`, by Newton's divided differences.
Polynomial polynomial_through(const Polynomial& places, Polynomial values) {
  for (int order = 1; order <= Pieces::degree; ++order) {
    for (int i = Pieces::degree; i >= order; --i)
      values[i] = (values[i] - values[i - 1]) / (places[i] - places[i - order]);
  }
  for (int order = Pieces::degree - 1; order >= 0; --order) {
    for (int i = order; i < Pieces::degree; ++i) values[i] -= places[order] * values[i + 1];
  }
  return values;
}

}  // namespace

std::optional<Pieces> fit_pieces(const TableCurve& curve, std::span<const float> table, double error) {
  constexpr double roundings = 2e-6;
  const double entries = static_cast<double>(curve.last) / Pieces::count;
  if (entries < 4 * Pieces::degree) return std::nullopt;  // The corners between so few would show.
  Pieces pieces{{}, curve.first, curve.of_fourth_root};
  for (int piece = 0; piece < Pieces::count; ++piece) {
    // The entries nearest to Chebyshev's points, which include both ends, so that black stays black.
    Polynomial places{};
    Polynomial values{};
    for (int i = 0; i <= Pieces::degree; ++i) {
      const long entry =
          std::lround((piece + (1 - std::cos(std::numbers::pi * i / Pieces::degree)) / 2) * entries);
      places[i] = entry / entries - piece;
      values[i] = table[entry];
    }
    const Polynomial found = polynomial_through(places, values);
    for (int i = 0; i <= Pieces::degree; ++i) pieces.coefficients[i][piece] = static_cast<float>(found[i]);
  }
  for (int entry = 0; entry <= curve.last; ++entry) {
    const int piece = std::min(static_cast<int>(entry / entries), Pieces::count - 1);
    double value = 0;
    for (int i = Pieces::degree; i >= 0; --i)
      value = value * (entry / entries - piece) + pieces.coefficients[i][piece];
    if (!(std::abs(value - table[entry]) <= error + roundings * std::abs(table[entry]))) return std::nullopt;
  }
  return pieces;
}

}  // namespace framefuse
