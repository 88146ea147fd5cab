#pragma once

#include <span>
#include <string>

#include "config/section.hpp"
#include "kernels/filter.hpp"

namespace framefuse::config {

/// The type of that name. Otherwise throws ConfigError with the types that there are, then `advice`.
const FilterType& require_filter_type(const std::string& name, std::span<const FilterType> types,
                                      const Place& place, const std::string& advice = {});

/// The key that every filter has, and that no filter sees: one that is off is left out of the chain.
const Parameter& enabled_parameter();

/// Checks a `[filter.NAME]` section and fills in the defaults. Throws ConfigError.
FilterSpec check_filter(const Section& section, std::span<const FilterType> types);

}  // namespace framefuse::config
