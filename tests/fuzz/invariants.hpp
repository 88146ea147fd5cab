#pragma once

#include <cmath>
#include <cstdint>
#include <cstdlib>
#include <set>

#include "tests/config/sample_types.hpp"

namespace framefuse::config {

inline void require(bool holds) {
  if (!holds) std::abort();
}

inline std::string as_text(const std::uint8_t* data, std::size_t size) { return {data, data + size}; }

/// Any text is either refused with a one-line ConfigError, or gives settings that keep their promises.
inline void load_and_check(std::string_view ini, std::vector<std::string> filters = {},
                           std::vector<std::string> settings = {}) {
  JobSettings job;
  try {
    job = load(ini, std::move(filters), std::move(settings));
  } catch (const ConfigError& error) {
    const std::string_view message = error.what();
    require(!message.empty() && message.size() < 1000 && message.find('\n') == std::string_view::npos);
    return;
  }
  require(job.input.start >= 0 && job.input.duration.value_or(1) > 0 && job.input.frames.value_or(1) > 0);
  require(job.filters.size() <= max_filters);
  std::set<std::string> names;
  for (const FilterSpec& filter : job.filters) {
    require(!filter.name.empty() && names.insert(filter.name).second);
    for (const Parameter& parameter : filter.parameters) {
      const Value& value = filter.values.at(parameter.name);
      require(value.index() == parameter.initial.index());
      if (const auto* number = std::get_if<double>(&value)) {
        require(*number >= parameter.minimum && *number <= parameter.maximum);
        require(parameter.kind != Parameter::Kind::integer || *number == std::floor(*number));
      }
    }
  }
}

}  // namespace framefuse::config
