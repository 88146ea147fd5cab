#pragma once

#include <cstdint>
#include <filesystem>
#include <optional>
#include <string>
#include <vector>

namespace framefuse::io {

/// The name of a sequence of pictures, such as "shots/frame_%04d.png". Any other % is only a character.
class NumberedName {
 public:
  /// Nothing unless the last part of `path` holds %d or %0Nd.
  static std::optional<NumberedName> parse(const std::filesystem::path& path);

  [[nodiscard]] std::filesystem::path path_of(std::int64_t number) const;
  /// The numbers of the files that exist, in rising order.
  [[nodiscard]] std::vector<std::int64_t> existing() const;
  /// As libav's image reader wants it.
  [[nodiscard]] std::string libav_pattern() const;

 private:
  std::filesystem::path folder_;
  std::string before_;
  std::string after_;
  int digits_ = 1;
};

/// The existing files of a sequence that `path` names, or else `path` itself.
std::vector<std::filesystem::path> files_named(const std::filesystem::path& path);

}  // namespace framefuse::io
