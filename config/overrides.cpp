#include "config/overrides.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cctype>
#include <optional>
#include <set>

#include "config/check_filter.hpp"
#include "config/text.hpp"
#include "config/values.hpp"

namespace framefuse::config {
namespace {

constexpr std::string_view word_ends = " \t\r\n";
constexpr std::size_t none = std::string_view::npos;

Section* find_section(std::vector<Section>& sections, std::string_view name) {
  const auto found = std::find_if(sections.begin(), sections.end(), [&](auto& s) { return s.name == name; });
  return found == sections.end() ? nullptr : &*found;
}

/// Takes "key=" off the start of `text`, if it is there.
std::optional<std::string_view> take_key(std::string_view& text) {
  const std::string_view start = trim_start(text);
  const auto in_key = [](unsigned char c) { return std::isalnum(c) != 0 || c == '_' || c == '-'; };
  const std::string_view key(start.begin(), std::find_if_not(start.begin(), start.end(), in_key));
  const std::string_view rest = trim_start(start.substr(key.size()));
  if (key.empty() || !rest.starts_with('=')) return std::nullopt;
  text = rest.substr(1);
  return key;
}

/// Whether a value can end just before `rest`: at the end of the flag, or at a blank and the next key.
bool ends_value(std::string_view rest) {
  const std::string_view next = trim_start(rest);
  return next.empty() || (next.size() < rest.size() && take_key(rest));
}

/// Where an unquoted value ends. Code holds assignments of its own, so it reaches its last ";" or "}".
std::size_t bare_value_end(std::string_view text, bool is_code) {
  if (is_code) {
    const std::size_t last = text.find_last_of(";}");
    return last != none && ends_value(text.substr(last + 1)) ? last + 1 : text.size();
  }
  std::size_t end = text.find_first_of(word_ends);
  while (end != none && !ends_value(text.substr(end))) {
    end = text.find_first_of(word_ends, text.find_first_not_of(word_ends, end));
  }
  return std::min(end, text.size());
}

std::string_view take_value(std::string_view& text, bool is_code, const Place& place) {
  const std::string_view start = trim_start(text);
  const Quotes* quotes = opening_quotes(start);
  if (quotes == nullptr) {
    const std::string_view value = text.substr(0, bare_value_end(text, is_code));
    text.remove_prefix(value.size());
    return trim(value);
  }
  const std::string_view inside = start.substr(quotes->open.size());
  for (std::size_t close = inside.find(quotes->close); close != none;
       close = inside.find(quotes->close, close + 1)) {
    text = inside.substr(close + quotes->close.size());
    if (ends_value(text)) return inside.substr(0, close);
  }
  place.fail(fmt::format("{} opens a quote that does not close at the end of the value.", shown(start)));
}

std::string unused_name(std::vector<Section>& sections, const std::string& type) {
  std::string name = fmt::format("{}{}", filter_prefix, type);
  for (int number = 2; find_section(sections, name) != nullptr; ++number) {
    name = fmt::format("{}{}{}", filter_prefix, type, number);
  }
  return name;
}

}  // namespace

void append_filter(std::vector<Section>& sections, std::string_view flag, std::span<const FilterType> types) {
  const Place place{"-f"};
  std::string_view text = trim(flag);
  const std::string_view word = text.substr(0, text.find_first_of(word_ends));
  const FilterType& type = require_filter_type(lower_case(trim(word)), types, place);
  text.remove_prefix(word.size());

  Section section{unused_name(sections, type.name), place, {{"type", type.name, place}}};
  std::set<std::string> keys{"type"};
  while (!trim_start(text).empty()) {
    const std::optional<std::string_view> typed_key = take_key(text);
    if (!typed_key) {
      place.fail(fmt::format("expected key=value after \"{}\", not {}.{}", type.name, shown(trim(text)),
                             alternatives("keys", names_of(type.parameters), lower_case(trim(text)))));
    }
    const std::string key = lower_case(*typed_key);
    if (!keys.insert(key).second) place.fail(fmt::format("key {} is repeated. Keep one.", shown(key)));
    const bool is_code = std::any_of(type.parameters.begin(), type.parameters.end(), [&](const Parameter& p) {
      return p.name == key && p.kind == Parameter::Kind::code;
    });
    section.entries.push_back({key, std::string(take_value(text, is_code, place)), place});
  }
  sections.push_back(std::move(section));
}

void apply_setting(std::vector<Section>& sections, std::string_view flag) {
  const Place place{"--set"};
  const std::size_t equals = flag.find('=');
  const std::string target = lower_case(trim(flag.substr(0, equals)));
  // A filter's name may hold dots, and so may an option of FFmpeg's.
  const bool in_named_output =
      target.starts_with(output_prefix) &&
      (target.ends_with(".path") || find_section(sections, target.substr(0, target.rfind('.'))) != nullptr);
  const std::size_t dot =
      target.starts_with(filter_prefix) || in_named_output ? target.rfind('.') : target.find('.');
  if (equals == none || dot == none || dot + 1 == target.size() ||
      target.substr(0, dot + 1) == filter_prefix) {
    place.fail(fmt::format(
        "expected SECTION.KEY=VALUE, such as output.crf=18 or filter.blur.sigma=2, not {}.", shown(flag)));
  }

  const Section wanted{target.substr(0, dot), place};
  Section* section = find_section(sections, wanted.name);
  if (section == nullptr && wanted.is_filter()) {
    std::vector<std::string> names;
    for (const Section& other : sections) {
      if (other.is_filter()) names.push_back(other.filter_name());
    }
    place.fail(fmt::format("no filter is named {}; -f adds one.{}", shown(wanted.filter_name()),
                           alternatives("filters", names, wanted.filter_name())));
  }
  if (section == nullptr) section = &sections.emplace_back(wanted);

  Entry entry{target.substr(dot + 1), std::string(flag.substr(equals + 1)), place};
  std::erase_if(section->entries, [&](const Entry& other) { return other.key == entry.key; });
  section->entries.push_back(std::move(entry));
}

}  // namespace framefuse::config
