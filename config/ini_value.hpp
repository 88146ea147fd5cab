#pragma once

#include <string_view>

#include "config/section.hpp"
#include "kernels/parameter.hpp"

namespace framefuse::config {

bool is_blank_or_comment(std::string_view text);

/// Whether an input's or output's path is a URL, "-" or "null", and so names no file.
bool names_no_file(std::string_view path);

/// The value within the rest of an INI line, without quotes or comment: a view into `entry.text`.
/// Throws ConfigError for an open quote, and where a comment cannot be told from a file's name.
std::string_view ini_value(const Entry& entry, Parameter::Kind kind);

}  // namespace framefuse::config
