#pragma once

#include <span>
#include <vector>

#include "config/job_settings.hpp"
#include "config/section.hpp"

namespace framefuse::config {

/// Applies the filters and settings of `overrides` to a file's sections, and checks the result.
/// The filters of the answer point into `types`. Throws ConfigError.
JobSettings check_job(std::vector<Section> sections, const Config& overrides,
                      std::span<const FilterType> types);

}  // namespace framefuse::config
