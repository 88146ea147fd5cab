// What the GPU does its own way in the vocabulary of portable/scalar_lane.hpp. Filters are compiled inside
// this namespace.
#pragma once

#include "kernels/portable/scalar_lane.hpp"

namespace framefuse::scalar::gpu {

struct Site : scalar::Site {
  int patch_column;  ///< These two are constants once a patch's loops are unrolled.
  int patch_row;
};

inline Lane read(const Source& source, const Site& site, int dx = 0, int dy = 0) {
  const Source::Near& near = source.near;
  return near.pitch != 0 ? near.centre[dy * near.pitch + dx] : scalar::read(source, site, dx, dy);
}

/// Good to six digits.
inline Lane power(Lane base, float exponent) {
  asm("lg2.approx.ftz.f32 %0, %0;" : "+f"(base));
  return falloff(base * -exponent);
}

}  // namespace framefuse::scalar::gpu
