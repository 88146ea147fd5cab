#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "config/check_job.hpp"
#include "config/ini_reader.hpp"

namespace framefuse::config {

/// Filter types with every kind of parameter, so that the parsers are tested apart from the real filters.
inline std::span<const FilterType> sample_types() {
  using Kind = Parameter::Kind;
  const auto declare = [](FilterSpec& filter, const Origin& origin) {
    if (filter.text("code").empty() && filter.text("file").empty()) throw ConfigError("needs code or a file");
    filter.parameters.push_back(Parameter::number("amount", 1, 0, 4, ""));
    filter.parameters.push_back(Parameter::string("mask", Kind::image, ""));
    filter.values["declared_at"] = origin.file + ':' + std::to_string(origin.line);
  };
  static const std::vector<FilterType> types{
      {"blur", "", {Parameter::number("sigma", 2, 0.1, 500, "")}},
      {"invert", "", {}},
      {"kernel",
       "",
       {Parameter::string("file", Kind::path, ""), Parameter::string("code", Kind::code, "")},
       nullptr,
       declare},
      {"label",
       "",
       {Parameter::string("text", Kind::text, ""),
        Parameter::choice("corner", {"top", "bottom"}, ""),
        {"size", Kind::integer, 12.0, -100, 5000, {}, ""},
        {"bold", Kind::boolean, false, 0, 0, {}, ""}}},
  };
  return types;
}

/// Loads `ini` as the file jobs/job.ini.
inline JobSettings load(std::string_view ini, std::vector<std::string> filters = {},
                        std::vector<std::string> settings = {}) {
  return check_job(parse_ini(ini, "jobs/job.ini"), {{}, std::move(filters), std::move(settings)},
                   sample_types());
}

}  // namespace framefuse::config
