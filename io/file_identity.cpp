#include "io/file_identity.hpp"

#include <sys/stat.h>

namespace framefuse::io {

std::vector<FileIdentity> identify(const std::filesystem::path& path) {
  struct stat status {};
  if (stat(path.c_str(), &status) != 0 || !S_ISREG(status.st_mode)) return {};
  return {{status.st_dev, status.st_ino}};
}

}  // namespace framefuse::io
