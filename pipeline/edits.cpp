#include "pipeline/edits.hpp"

#include <fmt/format.h>
#include <spdlog/spdlog.h>

#include <algorithm>

#include "config/ini_reader.hpp"
#include "config/ini_writer.hpp"
#include "config/named_files.hpp"
#include "config/text.hpp"
#include "config/values.hpp"

namespace framefuse {
namespace {

struct Key {
  const Parameter& parameter;
  const Value& value;

  [[nodiscard]] std::string state() const {
    return config::value_text(value) + ", " + config::allowed_values(parameter);
  }
};

std::optional<Key> find_key(std::span<const FilterSpec> filters, const std::string& name,
                            const std::string& key) {
  const auto filter = std::ranges::find(filters, name, &FilterSpec::name);
  if (filter == filters.end()) return std::nullopt;
  const auto parameter = std::ranges::find(filter->parameters, key, &Parameter::name);
  if (parameter == filter->parameters.end()) return std::nullopt;
  return Key{*parameter, filter->values.at(key)};
}

std::string section_of(const std::string& filter) { return std::string(config::filter_prefix) + filter; }

}  // namespace

void Edits::set(std::span<const FilterSpec> filters, const std::string& filter, const std::string& key,
                const std::string& typed) {
  using enum Parameter::Kind;
  const std::optional<Key> found = find_key(filters, filter, key);
  if (!found) {
    throw ConfigError(
        fmt::format("there is no filter {} with a key {}.", config::shown(filter), config::shown(key)));
  }
  const config::Place place{section_of(filter)};
  const Parameter::Kind kind = found->parameter.kind;
  if (kind != number && kind != integer && kind != time && kind != boolean && kind != choice) {
    place.fail(key + " can be set only in the INI file or by a flag.");
  }
  // What is kept, and later saved, is the checked value and never the text that was given.
  const Value value = config::parse_value({key, typed, place}, found->parameter);
  const auto old = edits_.find({filter, key});
  if (value == found->value && (old == edits_.end() || !old->second.saved)) {
    edits_.erase({filter, key});
  } else {
    edits_[{filter, key}] = {config::value_text(value), found->state()};
  }
}

void Edits::yield_to(std::span<const FilterSpec> filters) {
  std::erase_if(edits_, [&](const auto& entry) {
    const std::optional<Key> found = find_key(filters, entry.first.first, entry.first.second);
    return !found || found->state() != entry.second.replaces;
  });
}

Config Edits::applied_to(Config config) const {
  for (const auto& [target, edit] : edits_) {
    config.settings.push_back(fmt::format("{}.{}={}", section_of(target.first), target.second, edit.value));
  }
  return config;
}

bool Edits::unsaved() const {
  return std::ranges::any_of(edits_, [](const auto& entry) { return !entry.second.saved; });
}

std::set<std::string> Edits::save(const std::filesystem::path& typed) {
  if (typed.empty()) throw Error("there is no INI file to save to. Start the job with one.");
  const std::filesystem::path source = config::find_ini(typed);
  const std::filesystem::path file = config::own_ini(typed);
  if (config::is_installed(file)) {
    throw Error(
        fmt::format("{} is an installed preset. Start the job with its name alone, and Save makes a copy.",
                    file.string()));
  }
  std::string text = config::read_ini_text(source);
  std::set<std::string> missing;
  for (const auto& [target, edit] : edits_) {
    if (edit.saved) continue;
    auto changed = config::with_value(text, file, section_of(target.first), target.second, edit.value);
    if (changed) text = std::move(*changed);
    if (!changed) missing.insert(target.first);
  }
  if (source == file) {
    config::replace_file(file, text);
  } else {
    config::create_file(file, text);
    spdlog::info("saved {}, which in this folder now takes the preset's place", file.string());
  }
  // The edits stay, because a flag may win over the file.
  for (auto& [target, edit] : edits_) edit.saved |= !missing.contains(target.first);
  return missing;
}

}  // namespace framefuse
