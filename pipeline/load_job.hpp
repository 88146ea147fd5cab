#pragma once

#include "config/job_settings.hpp"

namespace framefuse {

/// Decodes the pictures that the filters name into `FilterSpec::images`. Those that the same
/// filter in `loaded` has from the same path are shared instead. Throws ConfigError.
void load_images(std::vector<FilterSpec>& filters, std::span<const FilterSpec> loaded = {});

/// The settings of `config`, with their images.
JobSettings load_job(const Config& config);

}  // namespace framefuse
