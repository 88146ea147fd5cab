#pragma once

#include <filesystem>
#include <string>
#include <vector>

namespace framefuse {

/// What a command line says: an INI file and what overrides it. It is read and checked where it is used.
struct Config {
  std::filesystem::path file{};         ///< Optional.
  std::vector<std::string> filters{};   ///< Each as for `-f`: "blur sigma=2". They follow the file's.
  std::vector<std::string> settings{};  ///< Each as for `--set`: "output.crf=18". The last one wins.
};

/// The files that a job names: the INI file, the input, the output and the filters' files. They need not
/// exist; `-` appears as /dev/stdin or /dev/stdout. Throws ConfigError where the configuration is wrong.
std::vector<std::filesystem::path> files_of(const Config& config);

}  // namespace framefuse
