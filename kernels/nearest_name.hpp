#pragma once

#include <algorithm>
#include <cctype>
#include <cstddef>
#include <numeric>
#include <string>
#include <string_view>
#include <vector>

namespace framefuse {

/// The fewest insertions, deletions, changes and swaps of neighbours that turn `a` into `b`, ignoring case.
inline std::size_t edit_distance(std::string_view a, std::string_view b) {
  const auto same = [&](std::size_t i, std::size_t j) {
    return std::tolower(static_cast<unsigned char>(a[i])) == std::tolower(static_cast<unsigned char>(b[j]));
  };
  std::vector<std::size_t> row(b.size() + 1);
  std::iota(row.begin(), row.end(), 0);
  std::vector<std::size_t> above = row;
  std::vector<std::size_t> two_above = row;
  for (std::size_t i = 0; i < a.size(); ++i) {
    two_above.swap(above);
    above.swap(row);
    row[0] = i + 1;
    for (std::size_t j = 0; j < b.size(); ++j) {
      row[j + 1] = std::min({row[j] + 1, above[j + 1] + 1, above[j] + (same(i, j) ? 0 : 1)});
      if (i > 0 && j > 0 && same(i, j - 1) && same(i - 1, j)) {
        row[j + 1] = std::min(row[j + 1], two_above[j - 1] + 1);
      }
    }
  }
  return row.back();
}

/// ` Did you mean "x"?` for the name that `typed` most likely misspells or shortens, or "" if none is close.
/// It is made to follow a sentence's full stop.
inline std::string did_you_mean(std::string_view typed, const std::vector<std::string>& names) {
  constexpr std::size_t shortest_part = 3;
  constexpr std::size_t longest_name = 64;
  if (typed.empty() || typed.size() > longest_name) return {};

  const std::string* best = nullptr;
  std::size_t best_distance = 0;
  for (const std::string& name : names) {
    const std::size_t distance = edit_distance(typed, name);
    const bool misspelt = distance <= (std::max(typed.size(), name.size()) + 1) / 3;
    const bool part = std::min(typed.size(), name.size()) >= shortest_part &&
                      (name.find(typed) != std::string::npos || typed.find(name) != std::string::npos);
    if ((misspelt || part) && (best == nullptr || distance < best_distance)) {
      best = &name;
      best_distance = distance;
    }
  }
  return best == nullptr ? std::string() : " Did you mean \"" + *best + "\"?";
}

}  // namespace framefuse
