#pragma once

#include <string>
#include <vector>

#include "config/section.hpp"
#include "kernels/parameter.hpp"

namespace framefuse::config {

/// What a key takes, such as "a number from 0.1 to 500".
std::string allowed_values(const Parameter& parameter);

/// A value as one would type it.
std::string value_text(const Value& value);

/// An entry's value as it was meant, not yet checked. Blanks around it are dropped, except from a path.
std::string entry_text(const Entry& entry, Parameter::Kind kind);

/// An entry's value, checked against `parameter`. Throws ConfigError.
Value parse_value(const Entry& entry, const Parameter& parameter);

/// The seconds in "90.5", "1:30.5" or "0:01:30.5". Throws ConfigError.
double parse_time(const Entry& entry);

/// A path as the process can open it: one from an INI file is relative to that file, and "~/" is the home.
std::string resolve_path(const std::string& path, const Place& place);

std::vector<std::string> names_of(const auto& named_things) {
  std::vector<std::string> names;
  names.reserve(named_things.size());
  for (const auto& thing : named_things) names.push_back(thing.name);
  return names;
}

/// ` The keys are a, b. Did you mean "a"?`, for `plural` "keys".
std::string alternatives(const std::string& plural, const std::vector<std::string>& names,
                         const std::string& typed);

}  // namespace framefuse::config
