#pragma once

#include <filesystem>
#include <string>
#include <string_view>
#include <vector>

#include "config/section.hpp"

namespace framefuse::config {

inline constexpr std::size_t max_ini_bytes = std::size_t{1} << 20;

/// The sections of INI text in their order, empty ones too. `file` is its name in messages.
/// Throws ConfigError for a line that cannot be read and for a repeated key or section.
std::vector<Section> parse_ini(std::string_view text, const std::string& file);

/// The same for a file, of which no more than the limit is read.
std::vector<Section> read_ini(const std::filesystem::path& file);

}  // namespace framefuse::config
