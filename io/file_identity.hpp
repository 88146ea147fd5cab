#pragma once

#include <cstdint>
#include <filesystem>
#include <utility>
#include <vector>

namespace framefuse::io {

/// Tells files apart whatever paths and links lead to them.
struct FileIdentity {
  std::uint64_t device = 0;
  std::uint64_t inode = 0;

  bool operator==(const FileIdentity&) const = default;
  bool operator<(const FileIdentity& other) const {
    return std::pair(device, inode) < std::pair(other.device, other.inode);
  }
};

/// Empty for anything but a regular file.
std::vector<FileIdentity> identify(const std::filesystem::path& path);

}  // namespace framefuse::io
