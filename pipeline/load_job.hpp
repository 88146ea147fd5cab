#pragma once

#include "config/job_settings.hpp"
#include "pipeline/file_footage.hpp"

namespace framefuse {

/// Opens the pictures and videos that filters name into `FilterSpec::images`. Those that the same
/// filter in `loaded` has from the same path are shared instead. Returns those that it has opened.
/// Throws ConfigError.
std::vector<std::shared_ptr<Footage>> load_images(std::vector<FilterSpec>& filters, OnDamage on_damage,
                                                  std::span<const FilterSpec> loaded = {});

/// The settings of `config`, with their images.
JobSettings load_job(const Config& config);

/// Throws ConfigError for a chain that needs more than one result for each frame, which only a file job
/// gives.
void require_single_rate(const PictureFacts& facts);

}  // namespace framefuse
