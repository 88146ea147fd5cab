#pragma once

#include <filesystem>
#include <string>
#include <vector>

namespace framefuse {

/// A file that comes with framefuse. Its name stands for it wherever no local file has that name.
struct Example {
  std::string name;
  std::string help;  ///< One sentence.
  std::filesystem::path file;
};

// Both are sorted by name, and empty for a program or a library that was copied without its files.

/// The INI files, whose names `Config::file` takes.
std::vector<Example> presets();

/// The kernels, whose names the `kernel` filter's `file` takes.
std::vector<Example> example_kernels();

}  // namespace framefuse
