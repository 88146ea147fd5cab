#include "config/ini_writer.hpp"

#include <fcntl.h>
#include <sys/stat.h>

#include <fstream>

#include "config/ini_reader.hpp"
#include "config/ini_value.hpp"
#include "config/text.hpp"
#include "kernels/descriptor.hpp"

namespace framefuse::config {
namespace {

/// A view into `text`. Lines count from 1.
std::string_view line_of(std::string_view text, int number) {
  while (--number > 0) take_line(text);
  return take_line(text);
}

std::string replaced(std::string_view text, const Entry& entry, const std::string& value) {
  const std::string_view line = trim_end(line_of(text, entry.place.line));
  const std::string_view old = ini_value(entry, Parameter::Kind::number);
  const std::size_t start =
      (line.end() - text.begin()) - entry.text.size() + (old.data() - entry.text.data());
  std::string_view rest = text.substr(start + old.size());
  std::string padding;
  // A comment that was set apart stays in its column.
  if (const std::size_t gap = rest.find_first_not_of(' ');
      gap >= 2 && gap < rest.size() && (rest[gap] == ';' || rest[gap] == '#')) {
    padding.assign(std::max(old.size() + gap, value.size() + 2) - value.size(), ' ');
    rest.remove_prefix(gap);
  }
  return std::string(text.substr(0, start)) + value + padding + std::string(rest);
}

std::string added(std::string_view text, const Section& section, const std::string& line) {
  const Place& last = section.entries.empty() ? section.place : section.entries.back().place;
  const std::string line_end = text.find("\r\n") != std::string_view::npos ? "\r\n" : "\n";
  return std::string(text).insert(line_of(text, last.line).end() - text.begin(), line_end + line);
}

}  // namespace

std::optional<std::string> with_value(std::string_view text, const std::string& file,
                                      const std::string& section, const std::string& key,
                                      const std::string& value) {
  const std::vector<Section> sections = parse_ini(text, file);
  const auto found =
      std::find_if(sections.begin(), sections.end(), [&](auto& s) { return s.name == section; });
  if (found == sections.end()) return std::nullopt;
  const Entry* entry = found->find(key);
  return entry != nullptr ? replaced(text, *entry, value) : added(text, *found, key + " = " + value);
}

void replace_file(const std::filesystem::path& file, std::string_view text) {
  const std::string action = "save " + file.string();
  struct stat old {};
  // A rename would succeed on a read-only file too.
  if (::access(file.c_str(), W_OK) != 0 || ::stat(file.c_str(), &old) != 0) throw_system_error(action);
  const std::filesystem::path target = std::filesystem::canonical(file);
  std::string temporary = target.parent_path() / ".framefuse-XXXXXX";
  const Descriptor written(::mkostemp(temporary.data(), O_CLOEXEC), action.c_str());
  if (!(std::ofstream(temporary, std::ios::binary) << text << std::flush) ||
      (::fchown(written.get(), old.st_uid, old.st_gid) != 0 && errno != EPERM) ||
      ::fchmod(written.get(), old.st_mode) != 0 || ::fsync(written.get()) != 0 ||
      ::rename(temporary.c_str(), target.c_str()) != 0) {
    const int error = errno;
    ::unlink(temporary.c_str());
    throw_system_error(action, error);
  }
}

void create_file(const std::filesystem::path& file, std::string_view text) {
  const std::string action = "save " + file.string();
  const Descriptor created(::open(file.c_str(), O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0666),
                           action.c_str());
  try {
    replace_file(file, text);
  } catch (const Error&) {
    ::unlink(file.c_str());
    throw;
  }
}

}  // namespace framefuse::config
