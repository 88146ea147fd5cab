#pragma once

#include <string>

#include "framefuse/job.hpp"

namespace framefuse::app {

/// 0 where no time has passed.
double frames_per_second(std::int64_t frames, double seconds);

/// For example "42%, 1260 frames, 210 fps, 0:08 left".
std::string progress_line(const Progress& progress);

/// The same behind a bar, narrower than `columns` so that the terminal never wraps it.
std::string progress_bar(const Progress& progress, int columns);

/// What was done, how fast, where it went, and which stage limited it.
std::string summary(const Report& report);

}  // namespace framefuse::app
