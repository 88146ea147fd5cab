#include <cstdint>
#include <cstdlib>
#include <string>

#include "io/numbered_name.hpp"

extern "C" int LLVMFuzzerTestOneInput(const std::uint8_t* data, std::size_t size) {
  const std::filesystem::path path(std::string(data, data + size));
  const auto name = framefuse::io::NumberedName::parse(path);
  if (!name) return 0;
  // Each number has a name of its own, in the pattern's folder.
  if (name->path_of(1) == name->path_of(10) || name->path_of(1).parent_path() != path.parent_path())
    std::abort();
  if (name->libav_pattern().find("%0") == std::string::npos) std::abort();
  return 0;
}
