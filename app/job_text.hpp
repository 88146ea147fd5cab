#pragma once

#include <string>

#include "framefuse/batch.hpp"
#include "framefuse/job.hpp"

namespace framefuse::app {

/// 0 where no time has passed.
double frames_per_second(std::int64_t frames, double seconds);

/// For example "42%, 1260 frames, 210 fps, 0:08 left".
std::string progress_line(const Progress& progress);
/// For example "42%, 80 of 200 files, 1 failed, 0:08 left".
std::string progress_line(const BatchProgress& progress);

/// Such a line behind a bar, narrower than `columns` so that the terminal never wraps it.
std::string progress_bar(std::string text, std::optional<double> fraction, int columns);

/// What was done, how fast, where it went, and which stage limited it.
std::string summary(const Report& report);
/// How many files had each outcome, and which failed.
std::string summary(const BatchReport& report);

std::string damage_text(std::int64_t damaged);
std::string passed_over_text(const std::vector<std::filesystem::path>& files);

/// With control characters as "?": a name that was found in a folder must not command the terminal.
std::string printable(std::string text);

std::size_t count_of(const BatchReport& report, Outcome outcome);
std::size_t count_damaged(const BatchReport& report);

}  // namespace framefuse::app
