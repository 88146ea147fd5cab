#pragma once

#include <compare>
#include <cstdint>
#include <filesystem>
#include <vector>

namespace framefuse::io {

/// Tells files apart whatever paths and links lead to them.
struct FileIdentity {
  std::uint64_t device = 0;
  std::uint64_t inode = 0;

  auto operator<=>(const FileIdentity&) const = default;
};

/// Empty for anything but a regular file.
std::vector<FileIdentity> identify(const std::filesystem::path& path);

}  // namespace framefuse::io
