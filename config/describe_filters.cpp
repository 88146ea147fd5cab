#include <fmt/format.h>
#include <fmt/ranges.h>

#include <string>

#include "config/check_filter.hpp"
#include "config/text.hpp"
#include "config/values.hpp"
#include "framefuse/job.hpp"

namespace framefuse {
namespace {

std::string describe(const std::string& title, std::span<const Parameter> parameters) {
  std::string text = title + '\n';
  for (const Parameter& parameter : parameters) {
    const std::string initial = config::value_text(parameter.initial);
    text += fmt::format("  {:<14} {}\n  {:<14} {}{}\n", parameter.name, parameter.help, "",
                        config::allowed_values(parameter), initial.empty() ? "" : "; default " + initial);
  }
  return text;
}

std::string describe(const FilterType& type) {
  return describe(type.name + ": " + type.help, type.parameters);
}

}  // namespace

std::string describe_filters(const std::string& type) {
  if (!type.empty()) {
    const FilterType& found = config::require_filter_type(lower_case(type), filter_types(), {"filters"});
    return describe(found) +
           (found.scope == nullptr ? "" : describe("\nTo limit or weaken it", found.scope->parameters));
  }
  std::string text;
  std::vector<std::string> whole;
  for (const FilterType& each : filter_types()) {
    text += describe(each) + '\n';
    if (each.scope == nullptr) whole.push_back(each.name);
  }
  return text + describe(fmt::format("To limit or weaken any filter but {}", fmt::join(whole, ", ")),
                         filter_scope().parameters);
}

}  // namespace framefuse
