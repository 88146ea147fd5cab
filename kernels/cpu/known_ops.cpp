#include "kernels/cpu/known_ops.hpp"

#include <algorithm>
#include <cmath>

#include "kernels/portable/scalar_lane.hpp"

namespace framefuse {
namespace scalar {
#include "kernels/filters/common.hpp"
#include "kernels/filters/curves.hpp"
#include "kernels/filters/scope.hpp"
}  // namespace scalar

namespace {

namespace common = scalar::common;

template <class... Function>
bool is(const Op& op) {
  const auto* arithmetic = std::get_if<Arithmetic>(&op.code);
  return arithmetic != nullptr && ((arithmetic->name == Function::name) || ...);
}

/// The samples of a sweep along one axis.
struct Axis {
  float origin;
  float spacing;
  int size;

  /// The first sample at `place` or past it.
  [[nodiscard]] int from(double place) const {
    return static_cast<int>(std::clamp<double>(std::ceil((place - origin) / spacing), 0, size));
  }
  /// The first sample past `place`.
  [[nodiscard]] int past(double place) const { return from(place + 1e-3); }
};

Axis across(const Sweep& sweep) {
  return {sweep.lattice.origin_x, sweep.lattice.spacing_x, sweep.size.width};
}
Axis down(const Sweep& sweep) { return {sweep.lattice.origin_y, sweep.lattice.spacing_y, sweep.size.height}; }

/// The run of samples that a picture from `begin` to `end` covers, unless it covers one in part.
std::optional<std::array<int, 2>> covered(const Axis& axis, double begin, double end) {
  const std::array run{axis.from(begin + 0.5), axis.past(end - 0.5)};
  if (axis.past(begin - 0.5) != run[0] || axis.from(end + 0.5) != run[1]) return std::nullopt;
  return run;
}

Rectangle between(std::array<int, 2> columns, std::array<int, 2> rows) {
  return {columns[0], rows[0], {columns[1] - columns[0], rows[1] - rows[0]}};
}

}  // namespace

std::optional<Shift> as_shift(const Op& op, const Sweep& sweep) {
  using Warp = common::Warp<true>;
  if (is<common::Restore>(op)) return Shift{{0, 0, sweep.size}};
  if (!is<Warp>(op)) return std::nullopt;
  const std::vector<float>& v = op.values;
  const auto columns = covered(across(sweep), -v[Warp::x0], v[Warp::width] - v[Warp::x0]);
  const auto rows = covered(down(sweep), -v[Warp::y0], v[Warp::height] - v[Warp::y0]);
  if (!columns || !rows || v[Warp::xy] != 0 || v[Warp::yx] != 0) return std::nullopt;
  return Shift{between(*columns, *rows), static_cast<int>(v[Warp::shift_x]),
               static_cast<int>(v[Warp::shift_y]), v[Warp::background]};
}

std::optional<Rectangle> part_changed_by(const Op& op, const Sweep& sweep) {
  using Composite = common::Composite<true>;
  if (!is<Composite>(op)) return std::nullopt;
  const auto run = [&](const Axis& axis, int begin, int end) {
    return std::array{axis.from(op.values[begin]) / 2 * 2,
                      std::min((axis.past(op.values[end]) + 1) / 2 * 2, axis.size)};
  };
  return between(run(across(sweep), Composite::left, Composite::right),
                 run(down(sweep), Composite::top, Composite::bottom));
}

bool is_dither(const Op& op) { return is<scalar::scope::Dither>(op); }

std::optional<TableCurve> as_curve(const Op& op) {
  using Curve = common::Curve<false>;
  if (is<scalar::curves::Nearest>(op)) return TableCurve{static_cast<int>(op.values[0]), {}};
  if (!is<Curve, common::Curve<true>>(op)) return std::nullopt;
  return TableCurve{static_cast<int>(op.values[Curve::last]),
                    {op.values[Curve::gain], op.values[Curve::lift]},
                    !is<Curve>(op)};
}

}  // namespace framefuse
