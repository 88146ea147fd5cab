#include "kernels/filters/value_text.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <charconv>
#include <cmath>

#include "kernels/letter_case.hpp"
#include "kernels/nearest_name.hpp"

namespace framefuse {

std::optional<double> parse_decimal(std::string_view word, double largest) {
  if (word.starts_with('+') && !word.starts_with("+-")) word.remove_prefix(1);
  double value = 0;
  const char* end = word.data() + word.size();
  const auto [stop, error] = std::from_chars(word.data(), end, value);
  if (error != std::errc() || stop != end || !(std::abs(value) <= largest)) return std::nullopt;
  return value;
}

std::vector<Number> parse_numbers(const FilterSpec& filter, const std::string& key) {
  constexpr std::string_view separators = " \t,:;/|";
  const std::string_view text = filter.text(key);
  std::vector<Number> numbers;
  for (std::size_t at = 0; (at = text.find_first_not_of(separators, at)) != std::string_view::npos;) {
    const std::string_view word = text.substr(at, text.find_first_of(separators, at) - at);
    at += word.size();
    const bool percent = word.ends_with('%');
    const auto value = parse_decimal(word.substr(0, word.size() - (percent ? 1 : 0)), 1e6);
    if (!value) {
      throw KeyError(filter, key,
                     fmt::format("holds \"{:.40}\", which is not a number from -1000000 to 1000000", word));
    }
    numbers.push_back({*value, percent});
  }
  return numbers;
}

Rgba parse_colour(const FilterSpec& filter, const std::string& key) {
  static const std::map<std::string, std::string> named{
      {"black", "000000"}, {"blue", "0000ff"},          {"cyan", "00ffff"},    {"gray", "808080"},
      {"green", "00ff00"}, {"grey", "808080"},          {"magenta", "ff00ff"}, {"red", "ff0000"},
      {"white", "ffffff"}, {"transparent", "00000000"}, {"yellow", "ffff00"}};
  const std::string text = lower_case(filter.text(key));
  std::string digits = named.contains(text) ? named.at(text)
                                            : text.substr(text.starts_with('#')    ? 1
                                                          : text.starts_with("0x") ? 2
                                                                                   : 0);
  if (digits.size() == 6) digits += "ff";
  if (digits.size() != 8 || digits.find_first_not_of("0123456789abcdef") != std::string::npos) {
    std::vector<std::string> names;
    names.reserve(named.size());
    for (const auto& entry : named) names.push_back(entry.first);
    throw KeyError(filter, key,
                   fmt::format("must be #RRGGBB, #RRGGBBAA or one of {}, not \"{:.40}\".{}",
                               fmt::join(names, ", "), filter.text(key), did_you_mean(text, names)));
  }
  Rgba colour{};
  for (std::size_t channel = 0; channel < 4; ++channel)
    colour[channel] = std::stoi(digits.substr(2 * channel, 2), nullptr, 16) / 255.0;
  return colour;
}

}  // namespace framefuse
