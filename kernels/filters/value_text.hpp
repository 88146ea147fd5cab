// Values of filters that are typed as text: lists of numbers, and colours.
#pragma once

#include <array>
#include <optional>

#include "kernels/filter.hpp"

namespace framefuse {

/// A whole word as a decimal number with an optional sign; none where its size is above `largest`.
std::optional<double> parse_decimal(std::string_view word, double largest);

struct Number {
  double value = 0;
  bool percent = false;
};

/// The numbers in the text of `key`, apart by blanks, commas, colons, slashes or bars. Throws KeyError.
std::vector<Number> parse_numbers(const FilterSpec& filter, const std::string& key);

using Rgba = std::array<double, 4>;

/// A colour's name, or six or eight hexadecimal digits after "#", "0x" or nothing. Throws KeyError.
Rgba parse_colour(const FilterSpec& filter, const std::string& key);

}  // namespace framefuse
