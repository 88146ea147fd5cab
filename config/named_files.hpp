// A word with no dot and no slash, where a file is expected, is a name. It stands for the first of: the file
// that is called just so, the one with the usual extension, and the one that comes with framefuse.
#pragma once

#include <filesystem>
#include <string>

#include "config/section.hpp"
#include "kernels/parameter.hpp"

namespace framefuse::config {

/// The INI file that `Config::file` stands for. Throws ConfigError for a name that stands for none.
std::filesystem::path find_ini(const std::filesystem::path& typed);

/// The user's own file for `Config::file`. For a preset's name, it does not exist yet.
std::filesystem::path own_ini(const std::filesystem::path& typed);

/// The file that a kernel's `file`, or one of its images, stands for. Throws ConfigError likewise.
std::string find_kernel_file(const Entry& entry, Parameter::Kind kind);

/// Whether `file` is, or leads to, one of those that were installed with framefuse.
bool is_installed(const std::filesystem::path& file);

}  // namespace framefuse::config
