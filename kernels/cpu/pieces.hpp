#pragma once

#include "kernels/cpu/known_ops.hpp"

namespace framefuse {

/// Polynomials that stay within `error` of every entry of the curve's `table`, and a few roundings more. They
/// fit in registers, where a table takes a load for each lane. Nothing where the curve is too rough for that.
std::optional<Pieces> fit_pieces(const TableCurve& curve, std::span<const float> table, double error);

}  // namespace framefuse
