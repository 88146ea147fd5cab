#pragma once

namespace framefuse {

/// Makes a stored picture upright: first the flips, on the stored picture, then the transposition.
struct Orientation {
  bool flip_x = false;  ///< Reverses each row.
  bool flip_y = false;  ///< Reverses the order of the rows.
  bool transpose = false;

  bool operator==(const Orientation&) const = default;
};

}  // namespace framefuse
