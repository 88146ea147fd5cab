#pragma once

#include "config/job_settings.hpp"

namespace framefuse {

/// Decodes the pictures that the filters name into `FilterSpec::images`. Throws ConfigError.
void load_images(std::vector<FilterSpec>& filters);

/// The settings of `config`, with their images.
JobSettings load_job(const Config& config);

}  // namespace framefuse
