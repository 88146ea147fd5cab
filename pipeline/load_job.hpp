#pragma once

#include "config/job_settings.hpp"

namespace framefuse {

/// Opens the pictures and videos that filters name into `FilterSpec::images`. Those that the same
/// filter in `loaded` has from the same path are shared instead. Throws ConfigError.
void load_images(std::vector<FilterSpec>& filters, std::span<const FilterSpec> loaded = {});

/// The settings of `config`, with their images.
JobSettings load_job(const Config& config);

/// Throws ConfigError for a chain that needs more than one result for each frame, which only a file job
/// gives.
void require_single_rate(const PictureFacts& facts);

}  // namespace framefuse
