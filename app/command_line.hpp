#pragma once

#include <filesystem>
#include <string>

#include "framefuse/batch.hpp"
#include "framefuse/config.hpp"
#include "framefuse/join.hpp"

namespace framefuse::app {

enum class Action { print_text, run, batch, join, explain, filters, devices };
enum class Verbosity { quiet, normal, verbose };

struct Command {
  Action action = Action::print_text;
  std::string text;         ///< For `print_text`: the help or the version.
  std::string filter_type;  ///< For `filters`; may be empty.
  Config config;
  Batch batch;
  Join join;
  std::filesystem::path report;  ///< May be empty.
  Verbosity verbosity = Verbosity::normal;
};

/// Throws ConfigError for wrong arguments.
Command parse_command_line(int argc, const char* const* argv);

}  // namespace framefuse::app
