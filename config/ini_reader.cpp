// inih drops empty sections and cuts long lines; SimpleIni has no line numbers; and neither can leave the
// `;` of a kernel's code alone while taking other values' comments off. Hence a reader of our own.
#include "config/ini_reader.hpp"

#include <fmt/format.h>

#include <cerrno>
#include <fstream>
#include <map>
#include <system_error>

#include "config/ini_value.hpp"
#include "config/text.hpp"

namespace framefuse::config {
namespace {

Section parse_heading(std::string_view line, const Place& place) {
  const std::size_t close = line.find(']');
  if (close == std::string_view::npos) place.fail(fmt::format("{} lacks its closing \"]\".", shown(line)));
  if (const std::string_view rest = line.substr(close + 1); !is_blank_or_comment(rest)) {
    place.fail(fmt::format("{} follows a section's name. Give it a line of its own.", shown(trim(rest))));
  }
  return {lower_case(trim(line.substr(1, close - 1))), place};
}

Entry parse_entry(std::string_view line, const Place& place) {
  const auto key_before = [&](std::size_t end) {
    const std::string_view key = end == std::string_view::npos ? "" : trim(line.substr(0, end));
    return key.find_first_of(" \t") == std::string_view::npos ? key : "";
  };
  // "=" is tried first because FFmpeg's option names may hold a colon.
  for (const char separator : {'=', ':'}) {
    const std::size_t at = line.find(separator);
    if (const std::string_view key = key_before(at); !key.empty()) {
      return {lower_case(key), std::string(trim(line.substr(at + 1))), place};
    }
  }
  place.fail(
      fmt::format("{} is not \"key = value\", a [section] or a comment after \";\" or \"#\". "
                  "A key is one word, and its value stays on its line.",
                  shown(line)));
}

}  // namespace

std::string_view take_line(std::string_view& text) {
  const std::string_view line = text.substr(0, text.find_first_of("\r\n"));
  text.remove_prefix(line.size());
  if (text.starts_with('\r')) text.remove_prefix(1);
  if (text.starts_with('\n')) text.remove_prefix(1);
  return line;
}

std::vector<Section> parse_ini(std::string_view text, const std::string& file) {
  if (text.find('\0') != std::string_view::npos) {
    Place{file}.fail("this is not UTF-8 text. Save an INI file as UTF-8, not UTF-16; give a video with -i.");
  }
  if (text.size() > max_ini_bytes) Place{file}.fail("an INI file may hold at most 1 MiB.");
  constexpr std::string_view byte_order_mark = "\ufeff";
  if (text.starts_with(byte_order_mark)) text.remove_prefix(byte_order_mark.size());

  std::vector<Section> sections;
  std::map<std::string, int> section_lines;
  std::map<std::string, int> key_lines;
  for (Place place{file, 1}; !text.empty(); ++place.line) {
    const std::string_view line = trim(take_line(text));
    if (is_blank_or_comment(line)) continue;
    if (line.starts_with('[')) {
      const Section& section = sections.emplace_back(parse_heading(line, place));
      if (const auto [first, fresh] = section_lines.emplace(section.name, place.line); !fresh) {
        place.fail(fmt::format(
            "section {} is repeated; the first is on line {}. {}", shown(section.name), first->second,
            section.is_filter() ? "To use a filter twice, give this section another name and a \"type\" key."
                                : "Merge the two."));
      }
      key_lines.clear();
      continue;
    }
    Entry entry = parse_entry(line, place);
    if (sections.empty()) {
      place.fail(fmt::format("key {} needs a section above it, such as [input].", shown(entry.key)));
    }
    if (const auto [first, fresh] = key_lines.emplace(entry.key, place.line); !fresh) {
      place.fail(fmt::format("key {} is repeated; the first is on line {}. Keep one.", shown(entry.key),
                             first->second));
    }
    sections.back().entries.push_back(std::move(entry));
  }
  return sections;
}

std::string read_ini_text(const std::filesystem::path& file) {
  const Place place{file.string()};
  const auto fail = [&](const std::string& cause) { place.fail("cannot read the INI file: " + cause + '.'); };
  // A configuration is read more than once, which a pipe would answer with nothing.
  std::error_code error;
  if (!std::filesystem::is_regular_file(file, error))
    fail(error ? error.message() : "it is not a regular file");

  std::ifstream stream(file, std::ios::binary);
  std::string text(max_ini_bytes + 1, '\0');
  stream.read(text.data(), static_cast<std::streamsize>(text.size()));
  if (!stream.is_open() || stream.bad()) fail(std::generic_category().message(errno));
  text.resize(stream.gcount());
  return text;
}

}  // namespace framefuse::config
