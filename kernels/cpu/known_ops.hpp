// What the CPU knows of the operations that filters share, so that it can do less than they say.
#pragma once

#include "kernels/cpu/routines.hpp"
#include "kernels/plan/plan.hpp"

namespace framefuse {

/// Within `inside`, the source's sample `dx` and `dy` further on; elsewhere the background.
struct Shift {
  Rectangle inside;
  int dx = 0;
  int dy = 0;
  float background = 0;
};

/// Where `op` only copies its source.
std::optional<Shift> as_shift(const Op& op, const Sweep& sweep);

/// Where `op` leaves the sweep as it is but for this part, which starts on even columns and rows and may be
/// empty.
std::optional<Rectangle> part_changed_by(const Op& op, const Sweep& sweep);

bool is_dither(const Op& op);

/// A function of one channel that follows the entries 0 to `last` of its table.
struct TableCurve {
  int last = 0;
  Affine first;
  bool of_fourth_root = false;
};

std::optional<TableCurve> as_curve(const Op& op);

}  // namespace framefuse
