#pragma once

#include "app/command_line.hpp"
#include "app/console.hpp"
#include "app/exit_status.hpp"

namespace framefuse::app {

/// Runs `framefuse batch`, with its log, summary and report. Throws as `run_batch` does.
ExitStatus run_batch_command(const Command& command, Console& console);

}  // namespace framefuse::app
