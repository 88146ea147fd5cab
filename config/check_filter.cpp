#include "config/check_filter.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "config/check_keys.hpp"
#include "config/named_files.hpp"
#include "config/text.hpp"
#include "config/values.hpp"
#include "kernels/nearest_name.hpp"

namespace framefuse::config {
namespace {

const FilterType& type_of(const Section& section, std::span<const FilterType> types) {
  if (const Entry* entry = section.find("type")) {
    return require_filter_type(lower_case(entry_text(*entry, Parameter::Kind::choice)), types, entry->place);
  }
  return require_filter_type(section.filter_name(), types, section.place,
                             " A filter with a name of its own needs a \"type\" key.");
}

/// A mistyped key of the type's own must be named before `declare` misses its value.
void declare_parameters(FilterSpec& filter, const Section& section, const std::vector<std::string>& keys) {
  const Entry* code = section.find("code");
  const Place& place = code != nullptr ? code->place : section.place;
  try {
    filter.type->declare(filter, {place.source, place.line});
  } catch (const ConfigError&) {
    const bool nothing_given =
        std::none_of(filter.type->parameters.begin(), filter.type->parameters.end(),
                     [&](const Parameter& p) { return section.find(p.name) != nullptr; });
    for (const Entry& entry : section.entries) {
      if (nothing_given && !did_you_mean(entry.key, keys).empty()) refuse_unknown_key(section, entry, keys);
    }
    throw;
  }
}

/// As `read_values`, but a kernel's file and images may be given by name.
Values read_keys(const Section& section, const FilterType& type, std::span<const Parameter> parameters) {
  Values values = read_values(section, parameters);
  for (const Parameter& key : parameters) {
    const bool is_file = key.kind == Parameter::Kind::path || key.kind == Parameter::Kind::image;
    if (const Entry* entry = section.find(key.name); entry != nullptr && is_file && type.name == "kernel")
      values[key.name] = find_kernel_file(*entry, key.kind);
  }
  return values;
}

std::vector<std::string> keys_of(const FilterSpec& filter) {
  std::vector<std::string> keys = names_of(filter.parameters);
  keys.insert(keys.end(), {enabled_parameter().name, "type"});
  return keys;
}

}  // namespace

const Parameter& enabled_parameter() {
  static const Parameter parameter{"enabled", Parameter::Kind::boolean, true, 0, 0, {}, "Whether it runs."};
  return parameter;
}

const FilterType& require_filter_type(const std::string& name, std::span<const FilterType> types,
                                      const Place& place, const std::string& advice) {
  const auto type = std::find_if(types.begin(), types.end(), [&](auto& t) { return t.name == name; });
  if (type != types.end()) return *type;
  place.fail(fmt::format("there is no filter type {}.{}{}", shown(name),
                         alternatives("types", names_of(types), name), advice));
}

FilterSpec check_filter(const Section& section, std::span<const FilterType> types) {
  FilterSpec filter;
  filter.name = section.filter_name();
  filter.type = &type_of(section, types);
  filter.parameters = filter.type->parameters;
  filter.values = read_keys(section, *filter.type, filter.parameters);
  try {
    if (filter.type->declare != nullptr) declare_parameters(filter, section, keys_of(filter));
    filter.values.merge(read_keys(section, *filter.type,
                                  std::span(filter.parameters).subspan(filter.type->parameters.size())));
    const Scope* scope = filter.type->scope;
    for (const Parameter& key :
         scope != nullptr ? std::span(scope->parameters) : std::span<const Parameter>()) {
      if (std::ranges::count(filter.parameters, key.name, &Parameter::name) > 0) continue;
      filter.parameters.push_back(key);
      ++filter.scope_keys;
    }
    filter.values.merge(read_values(section, std::span(filter.parameters).last(filter.scope_keys)));
    refuse_unknown_keys(section, keys_of(filter));
    if (scope != nullptr) scope->check(filter);
  } catch (const KeyError& error) {
    const Entry* entry = section.find(error.key);
    (entry != nullptr ? entry->place : section.place).fail(error.what() + std::string("."));
  }
  return filter;
}

}  // namespace framefuse::config
