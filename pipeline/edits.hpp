#pragma once

#include <map>
#include <set>
#include <span>

#include "config/job_settings.hpp"

namespace framefuse {

/// Values changed while a job runs. They win over the configuration until it changes the same key itself.
class Edits {
 public:
  /// `filters` are the listed ones of the configuration alone. Throws ConfigError for a wrong value, and for
  /// a key that is not a number, a switch or a choice.
  void set(std::span<const FilterSpec> filters, const std::string& filter, const std::string& key,
           const std::string& typed);

  /// Forgets the edits of keys that are gone from `filters`, or that it now gives another value or range.
  void yield_to(std::span<const FilterSpec> filters);

  [[nodiscard]] Config applied_to(Config config) const;
  [[nodiscard]] bool empty() const { return edits_.empty(); }
  [[nodiscard]] bool unsaved() const;

  /// `typed` is `Config::file`; a preset is saved as a copy. Returns the edited filters that have no section
  /// in the file. Throws Error.
  std::set<std::string> save(const std::filesystem::path& typed);

 private:
  struct Edit {
    std::string value;
    std::string replaces;  ///< The configuration's own value and range.
    bool saved = false;
  };

  std::map<std::pair<std::string, std::string>, Edit> edits_;  ///< By filter and key.
};

}  // namespace framefuse
