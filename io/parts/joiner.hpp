#pragma once

#include <filesystem>
#include <functional>
#include <span>
#include <stop_token>

#include "io/settings.hpp"

namespace framefuse::io {

struct Joined {
  std::filesystem::path written;
  std::int64_t pictures = 0;
  std::int64_t damaged = 0;  ///< In the input, at least.
  std::vector<std::string> left_out;
  bool complete = false;  ///< A stop leaves no file: the parts still hold everything.
};

/// Writes the whole that `paths`, in any order, are the parts of. Of `output`, only the path and `overwrite`
/// count. `on_picture` hears how many are written, and of how many.
Joined join_parts(std::span<const std::filesystem::path> paths, const OutputSettings& output,
                  const std::function<void(std::int64_t, std::int64_t)>& on_picture,
                  const std::stop_token& stop);

}  // namespace framefuse::io
