#pragma once

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <string>
#include <vector>

namespace framefuse {

/// A title with its lines indented below it, as `explain` and `devices` print them.
inline std::string section(const std::string& title, const std::vector<std::string>& lines) {
  return fmt::format("{}\n  {}\n", title, fmt::join(lines, "\n  "));
}

}  // namespace framefuse
