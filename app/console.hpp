#pragma once

#include <memory>

#include "app/command_line.hpp"
#include "framefuse/job.hpp"

namespace framefuse::app {

class ConsoleSink;

/// Owns standard error: it carries spdlog's default logger, and keeps the progress bar below the log lines.
class Console {
 public:
  Console();

  void set_verbosity(Verbosity verbosity);
  /// Redraws the bar on a terminal; elsewhere logs a line now and then.
  void show_progress(const Progress& progress);
  void show_progress(const BatchProgress& progress);
  void clear_progress();

 private:
  void show(const std::string& line, std::optional<double> fraction, double seconds);

  std::shared_ptr<ConsoleSink> sink_;
  Verbosity verbosity_ = Verbosity::normal;
  double last_line_seconds_ = 0;
};

}  // namespace framefuse::app
