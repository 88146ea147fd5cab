#pragma once

#include <algorithm>
#include <string>
#include <string_view>
#include <vector>

#include "framefuse/error.hpp"

namespace framefuse::config {

inline constexpr std::size_t max_filters = 256;
inline constexpr std::string_view filter_prefix = "filter.";
inline constexpr std::string_view output_prefix = "output.";

/// Where something was typed: a line of an INI file, or a flag.
struct Place {
  std::string source;  ///< The file's path, or the flag.
  int line = 0;        ///< From 1; 0 for a flag.

  [[nodiscard]] bool in_file() const { return line > 0; }
  [[nodiscard]] std::string text() const { return in_file() ? source + ':' + std::to_string(line) : source; }
  [[noreturn]] void fail(const std::string& message) const { throw ConfigError(text() + ": " + message); }
};

struct Entry {
  std::string key;  ///< In lower case.
  /// From a flag, the value itself. From a file, the rest of the line with its quotes and comment,
  /// because where a value ends depends on the key's kind: see `ini_value`.
  std::string text;
  Place place;
};

/// A section as it was typed, not yet checked. Its keys are unique.
struct Section {
  std::string name;  ///< In lower case, such as "input" or "filter.soften".
  Place place;
  std::vector<Entry> entries{};

  [[nodiscard]] bool is_filter() const { return name.starts_with(filter_prefix); }
  [[nodiscard]] std::string filter_name() const { return name.substr(filter_prefix.size()); }
  /// Null where the key was not given.
  [[nodiscard]] const Entry* find(std::string_view key) const {
    const auto found = std::find_if(entries.begin(), entries.end(), [&](auto& e) { return e.key == key; });
    return found == entries.end() ? nullptr : &*found;
  }
};

}  // namespace framefuse::config
