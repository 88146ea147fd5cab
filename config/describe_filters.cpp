#include <fmt/format.h>

#include <string>

#include "config/check_filter.hpp"
#include "config/text.hpp"
#include "config/values.hpp"
#include "framefuse/job.hpp"

namespace framefuse {
namespace {

std::string describe(const FilterType& type) {
  std::string text = fmt::format("{}: {}\n", type.name, type.help);
  for (const Parameter& parameter : type.parameters) {
    const std::string initial = config::value_text(parameter.initial);
    text += fmt::format("  {:<12} {}\n  {:<12} {}{}\n", parameter.name, parameter.help, "",
                        config::allowed_values(parameter), initial.empty() ? "" : "; default " + initial);
  }
  return text;
}

}  // namespace

std::string describe_filters(const std::string& type) {
  if (!type.empty())
    return describe(config::require_filter_type(config::lower_case(type), filter_types(), {"filters"}));
  std::string text;
  for (const FilterType& each : filter_types()) text += (text.empty() ? "" : "\n") + describe(each);
  return text;
}

}  // namespace framefuse
