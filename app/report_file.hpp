#pragma once

#include <filesystem>
#include <vector>

#include "framefuse/batch.hpp"
#include "framefuse/job.hpp"

namespace framefuse::app {

/// Throws ConfigError unless `path` can be written and is none of `job_files`, by any path or link.
/// Leaves the file as it was.
void check_report_path(const std::filesystem::path& path,
                       const std::vector<std::filesystem::path>& job_files);

/// Writes the report as JSON. Bytes of names that are not UTF-8 become U+FFFD. Throws Error.
void write_report(const std::filesystem::path& path, const Report& report);
void write_report(const std::filesystem::path& path, const BatchReport& report);

}  // namespace framefuse::app
