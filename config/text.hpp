#pragma once

#include <string>
#include <string_view>

#include "kernels/letter_case.hpp"

namespace framefuse::config {

/// Blanks are spaces, tabs, line ends and the no-break spaces that come with text copied from a web page.
std::string_view trim_start(std::string_view text);
std::string_view trim_end(std::string_view text);
std::string_view trim(std::string_view text);

/// A user's text as a message shows it: in quotes, on one line, and cut short if it is long.
std::string shown(std::string_view text);

struct Quotes {
  std::string_view open;
  std::string_view close;
};

/// The straight or curly quotes that `text` opens with, or null.
const Quotes* opening_quotes(std::string_view text);

}  // namespace framefuse::config
