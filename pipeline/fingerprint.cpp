#include "pipeline/fingerprint.hpp"

#include <fmt/format.h>
#include <sys/stat.h>
#include <xxhash.h>

#include <algorithm>
#include <cerrno>
#include <fstream>

#include "io/numbered_name.hpp"

namespace framefuse {
namespace {

namespace fs = std::filesystem;

[[noreturn]] void cannot_read(const fs::path& path, const std::string& cause) {
  throw Error(fmt::format("Cannot read \"{}\": {}.", path.string(), cause));
}

class FileReader {
 public:
  explicit FileReader(fs::path path) : path_(std::move(path)) {
    if (stat(path_.c_str(), &status_) != 0) fail();
    if (!S_ISREG(status_.st_mode))
      cannot_read(path_, S_ISDIR(status_.st_mode) ? "it is a folder" : "it is a pipe or a device");
    file_.open(path_, std::ios::binary);
    if (!file_) fail();
  }

  [[nodiscard]] const struct stat& status() const { return status_; }

  /// `before`, followed by as many of these bytes as the file has.
  Fingerprint add(Fingerprint before, off_t start, off_t count) {
    bytes_.resize(std::min(count, status_.st_size - start));
    file_.seekg(start).read(bytes_.data(), std::ssize(bytes_));
    if (file_.bad()) fail();
    return XXH3_64bits_withSeed(bytes_.data(), file_.gcount(), before);
  }

 private:
  [[noreturn]] void fail() const { cannot_read(path_, std::generic_category().message(errno)); }

  fs::path path_;
  struct stat status_ {};
  std::ifstream file_;
  std::string bytes_;
};

Fingerprint add_contents(Fingerprint result, const fs::path& path) {
  constexpr off_t piece = 1 << 20;
  FileReader file(path);
  for (off_t at = 0; at < file.status().st_size; at += piece) result = file.add(result, at, piece);
  return result;
}

/// Footage may be a sequence of numbered pictures.
Fingerprint contents_of(const fs::path& path) {
  Fingerprint result = 0;
  for (const fs::path& file : io::files_named(path)) result = add_contents(result, file);
  return result;
}

/// A key at its default is left out, so that a release with more keys has the same fingerprints.
class Keys {
 public:
  template <class T>
  void add(std::string_view key, const T& value, const T& initial = {}) {
    if (value != initial) text_ += fmt::format("{}={}{}", key, value, '\0');
  }
  [[nodiscard]] Fingerprint fingerprint() const { return fingerprint_of_text(text_); }

 private:
  std::string text_;
};

}  // namespace

Fingerprint fingerprint_of_text(std::string_view text) { return XXH3_64bits(text.data(), text.size()); }

Fingerprint fingerprint_of_file(const fs::path& path) {
  constexpr off_t sample = 16 << 10;
  FileReader file(path);
  const struct stat& status = file.status();
  const Fingerprint outside = fingerprint_of_text(
      fmt::format("{} {} {}", status.st_size, status.st_mtim.tv_sec, status.st_mtim.tv_nsec));
  return file.add(file.add(outside, 0, sample), std::max<off_t>(status.st_size - sample, 0), sample);
}

Fingerprint fingerprint_of_filters(const std::vector<FilterSpec>& filters) {
  Keys keys;
  for (const FilterSpec& filter : filters) {
    keys.add("filter", filter.type->name);
    const std::vector<std::string> files = file_keys(filter);
    for (const auto& entry : filter.values) {
      const std::string& key = entry.first;
      if (std::ranges::count(files, key) > 0) {
        keys.add(key, contents_of(filter.text(key)));
      } else if (entry.second != std::ranges::find(filter.parameters, key, &Parameter::name)->initial) {
        keys.add(key, std::visit([](const auto& value) { return fmt::format("'{}'", value); }, entry.second));
      }
    }
  }
  return keys.fingerprint();
}

Fingerprint fingerprint_of_settings(const io::InputSettings& input, Fingerprint filters,
                                    const io::OutputSettings& output) {
  Keys keys;
  keys.add("input.format", input.format);
  keys.add("input.stream", input.stream.value_or(-1), -1);
  keys.add("input.start", input.start);
  keys.add("input.duration", input.duration.value_or(0));
  keys.add("input.frames", input.frames.value_or(0));
  keys.add("filters", filters);
  keys.add("output.format", output.format);
  keys.add("output.codec", output.codec);
  keys.add("output.pixel_format", output.pixel_format);
  std::vector<io::LibraryOption> options = output.options;
  std::ranges::sort(options, {}, &io::LibraryOption::key);
  for (const io::LibraryOption& option : options) keys.add("output.option", option.key + '=' + option.value);
  return keys.fingerprint();
}

}  // namespace framefuse
