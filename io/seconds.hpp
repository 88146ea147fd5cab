#pragma once

#include "io/frame.hpp"

namespace framefuse::io {

inline Clock::duration in_clock_units(double seconds) {
  return std::chrono::duration_cast<Clock::duration>(std::chrono::duration<double>(seconds));
}

inline double in_seconds(Clock::duration duration) { return std::chrono::duration<double>(duration).count(); }

}  // namespace framefuse::io
