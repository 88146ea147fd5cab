#pragma once

#include <filesystem>
#include <string>
#include <string_view>
#include <vector>

#include "config/section.hpp"

namespace framefuse::config {

inline constexpr std::size_t max_ini_bytes = std::size_t{1} << 20;

/// Takes the first line off `text`. Lines end in LF, CRLF or CR.
std::string_view take_line(std::string_view& text);

/// The sections of INI text in their order, empty ones too. `file` is its name in messages.
/// Throws ConfigError for a line that cannot be read and for a repeated key or section.
std::vector<Section> parse_ini(std::string_view text, const std::string& file);

/// Reads one byte more than the limit at most. Throws ConfigError.
std::string read_ini_text(const std::filesystem::path& file);

}  // namespace framefuse::config
