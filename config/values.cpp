#include "config/values.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <charconv>
#include <cmath>
#include <cstdlib>
#include <filesystem>
#include <optional>

#include "config/ini_value.hpp"
#include "config/text.hpp"
#include "kernels/nearest_name.hpp"

namespace framefuse::config {
namespace {

using Kind = Parameter::Kind;

[[noreturn]] void refuse(const Entry& entry, std::string_view text, const std::string& allowed,
                         const std::string& advice = {}) {
  entry.place.fail(fmt::format("{} must be {}, not {}.{}", entry.key, allowed,
                               text.empty() ? "empty" : shown(text), advice));
}

std::optional<double> to_number(std::string_view text) {
  if (text.starts_with('+') && !text.starts_with("+-")) text.remove_prefix(1);
  double number = 0;
  const char* end = text.data() + text.size();
  const auto [stop, error] = std::from_chars(text.data(), end, number);
  if (error != std::errc() || stop != end || !std::isfinite(number)) return std::nullopt;
  return number;
}

/// "1,500" is 1.5 to some and 1500 to others, so a comma is refused and never guessed at.
std::string comma_advice(std::string_view text) {
  if (text.find(',') == std::string_view::npos) return {};
  return " Write it with no comma: decimals follow a point, as in 1.5, and thousands have no separator.";
}

double parse_number(const Entry& entry, const std::string& text, const Parameter& parameter) {
  const std::optional<double> number = to_number(text);
  if (!number || *number < parameter.minimum || *number > parameter.maximum ||
      (parameter.kind == Kind::integer && *number != std::floor(*number))) {
    refuse(entry, text, allowed_values(parameter), comma_advice(text));
  }
  if (const std::size_t point = text.find('.');
      parameter.kind == Kind::integer && point != std::string::npos && text.substr(point) == ".000") {
    refuse(entry, text, allowed_values(parameter), " Write it with no point: thousands have no separator.");
  }
  return *number;
}

bool parse_boolean(const Entry& entry, const std::string& text, const Parameter& parameter) {
  const std::vector<std::string> no_then_yes{"no", "yes", "off", "on", "false", "true", "0", "1"};
  const auto word = std::find(no_then_yes.begin(), no_then_yes.end(), lower_case(text));
  if (word == no_then_yes.end()) refuse(entry, text, allowed_values(parameter));
  return (word - no_then_yes.begin()) % 2 == 1;
}

std::string parse_choice(const Entry& entry, const std::string& text, const Parameter& parameter) {
  for (const std::string& choice : parameter.choices) {
    if (lower_case(choice) == lower_case(text)) return choice;
  }
  refuse(entry, text, allowed_values(parameter), did_you_mean(text, parameter.choices));
}

std::optional<double> to_seconds(std::string_view text) {
  constexpr double longest = 1e9;  // Well inside a 64-bit count of microseconds.
  const auto colons = std::count(text.begin(), text.end(), ':');
  if (colons > 2) return std::nullopt;
  double seconds = 0;
  for (int field = 0; field <= colons; ++field) {
    const std::string_view digits = text.substr(0, text.find(':'));
    text.remove_prefix(std::min(text.size(), digits.size() + 1));
    const bool plain =
        digits.find_first_not_of(field == colons ? "0123456789." : "0123456789") == digits.npos;
    const std::optional<double> number = plain ? to_number(digits) : std::nullopt;
    if (!number || (field > 0 && *number >= 60)) return std::nullopt;
    seconds = seconds * 60 + *number;
  }
  return seconds <= longest ? std::optional(seconds) : std::nullopt;
}

bool is_path(Kind kind) { return kind == Kind::path || kind == Kind::image; }

}  // namespace

std::string allowed_values(const Parameter& parameter) {
  switch (parameter.kind) {
    case Kind::number:
      return fmt::format("a number from {} to {}", parameter.minimum, parameter.maximum);
    case Kind::integer:
      return fmt::format("a whole number from {} to {}", parameter.minimum, parameter.maximum);
    case Kind::time:
      return "a time in seconds or [hh:]mm:ss";
    case Kind::boolean:
      return "yes or no (or on/off, true/false, 1/0)";
    case Kind::choice:
      return fmt::format("one of {}", fmt::join(parameter.choices, ", "));
    case Kind::path:
      return "a file";
    case Kind::image:
      return "a picture or video file";
    case Kind::code:
      return "C++ on one line";
    case Kind::text:
      break;
  }
  return "text";
}

std::string value_text(const Value& value) {
  if (const auto* number = std::get_if<double>(&value)) return fmt::format("{}", *number);
  if (const auto* on = std::get_if<bool>(&value)) return *on ? "yes" : "no";
  return std::get<std::string>(value);
}

std::string entry_text(const Entry& entry, Kind kind) {
  const std::string_view text = entry.place.in_file() ? ini_value(entry, kind) : std::string_view(entry.text);
  return std::string(is_path(kind) ? text : trim(text));
}

Value parse_value(const Entry& entry, const Parameter& parameter) {
  std::string text = entry_text(entry, parameter.kind);
  switch (parameter.kind) {
    case Kind::number:
    case Kind::integer:
      return parse_number(entry, text, parameter);
    case Kind::time:
      return std::min(parse_time(entry), parameter.maximum);
    case Kind::boolean:
      return parse_boolean(entry, text, parameter);
    case Kind::choice:
      return parse_choice(entry, text, parameter);
    default:
      return is_path(parameter.kind) ? resolve_path(text, entry.place) : text;
  }
}

double parse_time(const Entry& entry) {
  const std::string text = entry_text(entry, Kind::number);
  const std::optional<double> seconds = to_seconds(text);
  if (!seconds)
    refuse(entry, text, "a time in seconds or [hh:]mm:ss, such as 90.5 or 1:30.5", comma_advice(text));
  return *seconds;
}

std::string resolve_path(const std::string& path, const Place& place) {
  if (const char* home = std::getenv("HOME"); home != nullptr && path.starts_with("~/")) {
    return home + path.substr(1);
  }
  if (path.empty() || !place.in_file()) return path;
  return (std::filesystem::path(place.source).parent_path() / path).string();
}

std::string alternatives(const std::string& plural, const std::vector<std::string>& names,
                         const std::string& typed) {
  if (names.empty()) return fmt::format(" There are no {}.", plural);
  return fmt::format(" The {} are: {}.{}", plural, fmt::join(names, ", "), did_you_mean(typed, names));
}

}  // namespace framefuse::config
