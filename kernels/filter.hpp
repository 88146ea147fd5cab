#pragma once

#include <any>
#include <map>
#include <memory>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "framefuse/error.hpp"
#include "kernels/parameter.hpp"
#include "kernels/picture_facts.hpp"

namespace framefuse {

class ChainBuilder;
class Footage;
struct FilterType;
struct UserKernel;

/// One filter of a chain, checked: `values` holds every key of `parameters`.
struct FilterSpec {
  std::string name;  ///< Unique in its chain.
  const FilterType* type = nullptr;
  /// The type's, then those that `FilterType::declare` added, then the last `scope_keys` of its scope.
  std::vector<Parameter> parameters;
  std::size_t scope_keys = 0;
  std::map<std::string, Value> values;
  std::map<std::string, std::shared_ptr<Footage>> images;
  std::shared_ptr<const UserKernel> kernel;
  std::any data;  ///< What `FilterType::declare` made of the texts and files.

  [[nodiscard]] double number(const std::string& key) const { return std::get<double>(values.at(key)); }
  [[nodiscard]] int integer(const std::string& key) const { return static_cast<int>(number(key)); }
  [[nodiscard]] bool is_on(const std::string& key) const { return std::get<bool>(values.at(key)); }
  [[nodiscard]] const std::string& text(const std::string& key) const {
    return std::get<std::string>(values.at(key));
  }
};

/// What is wrong with one key of a filter. Reading the configuration adds where it was typed.
class KeyError : public ConfigError {
 public:
  KeyError(const FilterSpec& filter, const std::string& name, const std::string& fault)
      : ConfigError("filter." + filter.name + ": " + name + ' ' + fault), key(name) {}

  std::string key;
};

/// Where a value was typed: a file and its line, or a flag such as "-f" and line 0.
struct Origin {
  std::string file;
  int line = 0;
};

inline std::string to_string(const Origin& origin) {
  return origin.line > 0 ? origin.file + ':' + std::to_string(origin.line) : origin.file;
}

/// The keys that limit a filter to a region, a mask or a time, or weaken it. Where a filter has a key of the
/// same name, that one stands.
struct Scope {
  std::vector<Parameter> parameters;
  /// Once they have their values. Throws KeyError.
  void (*check)(const FilterSpec& filter) = nullptr;
};
const Scope& filter_scope();

struct FilterType {
  std::string name;
  std::string help;
  std::vector<Parameter> parameters;
  /// Appends the filter's operations to a chain.
  void (*lower)(ChainBuilder& chain, const FilterSpec& filter) = nullptr;
  /// Optional. Called once the keys of `parameters` have their values, and before any other key is
  /// looked at; appends to `filter.parameters`. `origin` is that of the filter's `code` key if it has
  /// one, and otherwise of the filter. Throws KeyError, or ConfigError with a complete message.
  void (*declare)(FilterSpec& filter, const Origin& origin) = nullptr;
  /// Optional. Changes the facts of the pictures that go in to those that come out. Throws ConfigError.
  void (*reshape)(PictureFacts& facts, const FilterSpec& filter) = nullptr;
  /// False where the result cannot be mixed with the input: its size, place or meaning differs.
  bool takes_scope = true;
  /// Optional. Whether each result depends on the one before it, and so on every earlier picture.
  bool (*is_recursive)(const FilterSpec& filter) = nullptr;
  const Scope* scope = nullptr;  ///< The registry sets it from `takes_scope`.
};

/// The facts after `filters`. Throws ConfigError where a filter does not fit the pictures.
PictureFacts facts_after(std::span<const FilterSpec> filters, PictureFacts facts);

/// Every filter, sorted by name.
std::span<const FilterType> filter_types();
/// Null for an unknown name.
const FilterType* find_filter_type(std::string_view name);

}  // namespace framefuse
