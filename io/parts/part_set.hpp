#pragma once

#include "io/parts/part_file.hpp"

namespace framefuse::io {

struct Part {
  std::filesystem::path path;
  PartRecord record;
};

/// All parts of one job, in order. Throws Error for a file that is no finished part, and ConfigError for
/// parts that are missing, repeated or of another job; each by name.
std::vector<Part> gather_parts(std::span<const std::filesystem::path> paths);

}  // namespace framefuse::io
