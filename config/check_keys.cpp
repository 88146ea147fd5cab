#include "config/check_keys.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "config/text.hpp"
#include "config/values.hpp"

namespace framefuse::config {

Values read_values(const Section& section, std::span<const Parameter> parameters) {
  Values values;
  for (const Parameter& parameter : parameters) {
    const Entry* entry = section.find(parameter.name);
    values.emplace(parameter.name, entry != nullptr ? parse_value(*entry, parameter) : parameter.initial);
  }
  return values;
}

void refuse_unknown_key(const Section& section, const Entry& entry, const std::vector<std::string>& keys) {
  if (std::find(keys.begin(), keys.end(), entry.key) != keys.end()) return;
  entry.place.fail(fmt::format("{} has no key {}.{}", shown(section.name), shown(entry.key),
                               alternatives("keys", keys, entry.key)));
}

void refuse_unknown_keys(const Section& section, const std::vector<std::string>& keys) {
  for (const Entry& entry : section.entries) refuse_unknown_key(section, entry, keys);
}

}  // namespace framefuse::config
