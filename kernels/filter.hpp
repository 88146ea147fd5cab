#pragma once

#include <map>
#include <memory>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "kernels/parameter.hpp"

namespace framefuse {

class ChainBuilder;
struct FilterType;
struct UserKernel;

/// Straight RGBA from 0 to 1, as four whole planes one after the other.
struct StillImage {
  int width = 0;
  int height = 0;
  std::vector<float> planes;
};

/// One filter of a chain, checked: `values` holds every key of `parameters`.
struct FilterSpec {
  std::string name;  ///< Unique in its chain.
  const FilterType* type = nullptr;
  std::vector<Parameter> parameters;  ///< The type's, then those that `FilterType::declare` added.
  std::map<std::string, Value> values;
  std::map<std::string, std::shared_ptr<const StillImage>> images;
  std::shared_ptr<const UserKernel> kernel;

  [[nodiscard]] double number(const std::string& key) const { return std::get<double>(values.at(key)); }
  [[nodiscard]] const std::string& text(const std::string& key) const {
    return std::get<std::string>(values.at(key));
  }
};

/// Where a value was typed: a file and its line, or a flag such as "-f" and line 0.
struct Origin {
  std::string file;
  int line = 0;
};

inline std::string to_string(const Origin& origin) {
  return origin.line > 0 ? origin.file + ':' + std::to_string(origin.line) : origin.file;
}

struct FilterType {
  std::string name;
  std::string help;
  std::vector<Parameter> parameters;
  /// Appends the filter's operations to a chain.
  void (*lower)(ChainBuilder& chain, const FilterSpec& filter) = nullptr;
  /// Optional. Called once the keys of `parameters` have their values, and before any other key is
  /// looked at; appends to `filter.parameters`. `origin` is that of the filter's `code` key if it has
  /// one, and otherwise of the filter. Throws ConfigError with a complete message.
  void (*declare)(FilterSpec& filter, const Origin& origin) = nullptr;
  bool adds_colour = false;  ///< A gray picture may come out in colour.
};

/// Every filter, sorted by name.
std::span<const FilterType> filter_types();
/// Null for an unknown name.
const FilterType* find_filter_type(std::string_view name);

}  // namespace framefuse
