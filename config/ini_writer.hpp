#pragma once

#include <filesystem>
#include <optional>
#include <string>
#include <string_view>

namespace framefuse::config {

/// INI text in which a key has a new number, switch or choice, and all else is as it was. A missing key is
/// added at the end of its section. Nothing where the section is missing. Throws ConfigError as `parse_ini`.
std::optional<std::string> with_value(std::string_view text, const std::string& file,
                                      const std::string& section, const std::string& key,
                                      const std::string& value);

/// Replaces a file's contents in one step, through links and with its permissions. Throws Error.
void replace_file(const std::filesystem::path& file, std::string_view text);

/// Writes a file that must not exist yet, and leaves none where that fails. Throws Error.
void create_file(const std::filesystem::path& file, std::string_view text);

}  // namespace framefuse::config
