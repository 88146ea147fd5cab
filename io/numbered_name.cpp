#include "io/numbered_name.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <charconv>

namespace framefuse::io {
namespace {

std::string escaped(std::string_view text) {
  std::string result;
  for (const char letter : text) result.append(letter == '%' ? 2 : 1, letter);
  return result;
}

}  // namespace

std::optional<NumberedName> NumberedName::parse(const std::filesystem::path& path) {
  const std::string name = path.filename();
  for (std::size_t at = name.find('%'); at != std::string::npos; at = name.find('%', at + 1)) {
    const std::string_view rest = std::string_view(name).substr(at + 1);
    const bool padded =
        rest.size() > 2 && rest[0] == '0' && rest[1] >= '1' && rest[1] <= '9' && rest[2] == 'd';
    if (!padded && !rest.starts_with('d')) continue;
    NumberedName parsed;
    parsed.folder_ = path.parent_path();
    parsed.before_ = name.substr(0, at);
    parsed.after_ = rest.substr(padded ? 3 : 1);
    parsed.digits_ = padded ? rest[1] - '0' : 1;
    return parsed;
  }
  return std::nullopt;
}

std::filesystem::path NumberedName::path_of(std::int64_t number) const {
  return folder_ / fmt::format("{}{:0{}}{}", before_, number, digits_, after_);
}

std::vector<std::int64_t> NumberedName::existing() const {
  std::vector<std::int64_t> numbers;
  std::error_code unreadable;  // Such a folder has no files to offer.
  for (const auto& entry : std::filesystem::directory_iterator(folder_.empty() ? "." : folder_, unreadable)) {
    const std::string name = entry.path().filename();
    if (name.size() <= before_.size() + after_.size()) continue;
    std::int64_t number = -1;
    std::from_chars(name.data() + before_.size(), name.data() + name.size() - after_.size(), number);
    if (number >= 0 && path_of(number).filename() == name) numbers.push_back(number);
  }
  std::ranges::sort(numbers);
  return numbers;
}

std::string NumberedName::libav_pattern() const {
  return fmt::format("{}%0{}d{}", escaped((folder_ / before_).string()), digits_, escaped(after_));
}

std::vector<std::filesystem::path> files_named(const std::filesystem::path& path) {
  const auto sequence = NumberedName::parse(path);
  if (std::error_code unknown; !sequence || std::filesystem::exists(path, unknown)) return {path};
  std::vector<std::filesystem::path> files;
  std::ranges::transform(sequence->existing(), std::back_inserter(files),
                         [&](std::int64_t number) { return sequence->path_of(number); });
  return files;
}

}  // namespace framefuse::io
