#pragma once

#include <map>
#include <span>
#include <string>
#include <vector>

#include "config/section.hpp"
#include "kernels/parameter.hpp"

namespace framefuse::config {

using Values = std::map<std::string, Value>;

/// Every parameter's value: the section's, checked, or else the default. Other keys are not looked at.
Values read_values(const Section& section, std::span<const Parameter> parameters);

/// Throws ConfigError for a key that is not among `keys`.
void refuse_unknown_key(const Section& section, const Entry& entry, const std::vector<std::string>& keys);
void refuse_unknown_keys(const Section& section, const std::vector<std::string>& keys);

}  // namespace framefuse::config
