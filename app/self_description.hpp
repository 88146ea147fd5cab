// What the program says of itself to shells and to the build, so that neither keeps a list of its own.
#pragma once

#include <optional>
#include <span>

#include "app/grammar.hpp"

namespace framefuse::app {

/// The answer where `words`, which follow the program's name, start with one of two unlisted flags:
///   --complete WORD... LAST   A line "candidate<TAB>help" for each way to end LAST, then "files" if any will
///   do.
///   --manual                  The COMMANDS and PRESETS sections of the manual page, in roff.
std::optional<std::string> describe_self(const Grammar& program, std::span<const char* const> words);

/// The text of `framefuse presets`.
std::string describe_presets();

}  // namespace framefuse::app
