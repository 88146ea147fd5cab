#include "config/ini_value.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cctype>
#include <optional>

#include "config/text.hpp"
#include "io/settings.hpp"

namespace framefuse::config {
namespace {

constexpr std::string_view comment_marks = ";#";
constexpr std::size_t none = std::string_view::npos;

bool follows_blank(std::string_view text, std::size_t at) { return trim_end(text.substr(0, at)).size() < at; }

/// Quotes hold no escapes, so that backslashes stay as they are. Absent unless they enclose the whole value.
std::optional<std::string_view> quoted_value(const Entry& entry) {
  const Quotes* quotes = opening_quotes(entry.text);
  if (quotes == nullptr) return std::nullopt;
  const std::string_view rest = std::string_view(entry.text).substr(quotes->open.size());
  std::size_t close = rest.find(quotes->close);
  if (close == none) {
    entry.place.fail(
        fmt::format("the value of {} opens a quote ({}) and does not close it. If the quote belongs "
                    "to the value, put the other kind of quotes around it all.",
                    shown(entry.key), quotes->open));
  }
  for (; close != none; close = rest.find(quotes->close, close + 1)) {
    if (is_blank_or_comment(rest.substr(close + quotes->close.size()))) return rest.substr(0, close);
  }
  return std::nullopt;
}

/// In text, a mark starts a comment only after a blank. At the very start, "#1" is a value and "# 1" is not.
std::size_t text_comment(std::string_view text, std::size_t from = 0) {
  if (from == 0 && (text.starts_with(';') || text.starts_with("# ") || text == "#")) return 0;
  std::size_t mark = text.find_first_of(comment_marks, from);
  while (mark != none && !follows_blank(text, mark)) mark = text.find_first_of(comment_marks, mark + 1);
  return mark;
}

bool ends_in_extension(std::string_view name) {
  constexpr std::size_t longest = 5;
  name = trim_end(name);
  name.remove_prefix(name.size() - std::min(name.size(), longest + 1));
  const std::size_t dot = name.rfind('.');
  if (dot == none) return false;
  const std::string_view extension = name.substr(dot + 1);
  return std::all_of(extension.begin(), extension.end(), [](unsigned char c) { return std::isalnum(c); }) &&
         std::any_of(extension.begin(), extension.end(), [](unsigned char c) { return std::isalpha(c); });
}

/// A name such as "take #2.mp4" runs on through a mark to its extension.
std::size_t path_comment(const Entry& entry) {
  const std::string_view text = entry.text;
  const std::size_t first = text_comment(text);
  const std::string_view before = trim_end(text.substr(0, first));
  if (before.empty() || ends_in_extension(before) || names_no_file(before) || before.starts_with("/dev/")) {
    return first;
  }
  bool reads_as_comment = false;
  for (std::size_t mark = first; mark != none;) {
    reads_as_comment = reads_as_comment || text[mark] == ';' || text.substr(mark).starts_with("# ");
    mark = text_comment(text, mark + 1);
    if (!ends_in_extension(text.substr(0, mark))) continue;
    if (!reads_as_comment) return mark;
    entry.place.fail(fmt::format("the file's name could be {} or {}. Put it in quotes.", shown(before),
                                 shown(trim_end(text.substr(0, mark)))));
  }
  return first;
}

/// In C++, a comment starts where a mark after a blank would make no sense: any "#", and a ";" after a ";".
std::size_t code_comment(std::string_view code) {
  int open_brackets = 0;
  for (std::size_t at = 0; at < code.size(); ++at) {
    if (code[at] == '(') ++open_brackets;
    if (code[at] == ')') --open_brackets;
    if (open_brackets > 0 || comment_marks.find(code[at]) == none) continue;
    const std::string_view before = trim_end(code.substr(0, at));
    if (at == 0 || (before.size() < at && (code[at] == '#' || before.ends_with(';')))) return at;
  }
  return none;
}

std::size_t comment_start(const Entry& entry, Parameter::Kind kind) {
  switch (kind) {
    case Parameter::Kind::text:
      return text_comment(entry.text);
    case Parameter::Kind::path:
    case Parameter::Kind::image:
      return path_comment(entry);
    case Parameter::Kind::code:
      return code_comment(entry.text);
    default:
      return entry.text.find_first_of(comment_marks);
  }
}

}  // namespace

bool is_blank_or_comment(std::string_view text) {
  text = trim_start(text);
  return text.empty() || comment_marks.find(text.front()) != none;
}

bool names_no_file(std::string_view path) {
  return path == "-" || path == "null" || path == io::pattern_path || io::is_url(path);
}

std::string_view ini_value(const Entry& entry, Parameter::Kind kind) {
  if (const auto quoted = quoted_value(entry)) return *quoted;
  return trim_end(std::string_view(entry.text).substr(0, comment_start(entry, kind)));
}

}  // namespace framefuse::config
