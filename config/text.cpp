#include "config/text.hpp"

#include <algorithm>
#include <array>

namespace framefuse::config {
namespace {

constexpr std::array<std::string_view, 5> blanks{" ", "\t", "\r", "\n", "\u00a0"};
constexpr std::array<Quotes, 4> quotes{{{"\"", "\""}, {"'", "'"}, {"“", "”"}, {"‘", "’"}}};

bool continues_utf8_character(char byte) { return (static_cast<unsigned char>(byte) & 0xc0) == 0x80; }

}  // namespace

std::string_view trim_start(std::string_view text) {
  for (;;) {
    const auto* blank =
        std::find_if(blanks.begin(), blanks.end(), [&](auto b) { return text.starts_with(b); });
    if (blank == blanks.end()) return text;
    text.remove_prefix(blank->size());
  }
}

std::string_view trim_end(std::string_view text) {
  for (;;) {
    const auto* blank = std::find_if(blanks.begin(), blanks.end(), [&](auto b) { return text.ends_with(b); });
    if (blank == blanks.end()) return text;
    text.remove_suffix(blank->size());
  }
}

std::string_view trim(std::string_view text) { return trim_end(trim_start(text)); }

std::string shown(std::string_view text) {
  constexpr std::size_t longest = 100;
  std::size_t length = std::min(text.size(), longest);
  while (length > 0 && length < text.size() && continues_utf8_character(text[length])) --length;
  std::string result(text.substr(0, length));
  std::replace_if(
      result.begin(), result.end(), [](unsigned char c) { return c < ' '; }, ' ');
  return '"' + result + (length < text.size() ? "...\"" : "\"");
}

const Quotes* opening_quotes(std::string_view text) {
  const auto* found =
      std::find_if(quotes.begin(), quotes.end(), [&](auto q) { return text.starts_with(q.open); });
  return found == quotes.end() ? nullptr : found;
}

}  // namespace framefuse::config
