#include "app/batch_command.hpp"

#include <spdlog/spdlog.h>

#include <algorithm>
#include <map>

#include "app/job_text.hpp"
#include "app/report_file.hpp"
#include "app/stop_signals.hpp"

namespace framefuse::app {
namespace {

/// Says what became of each file. A thousand photos would all have the same warning, so only the first few
/// get it.
class FileLog {
 public:
  void note(const BatchFile& file) {
    const std::string name = printable(file.input.string());
    if (file.outcome == Outcome::failed) {
      spdlog::error("{}: {}", name, printable(file.error));
      return;
    }
    spdlog::debug("{}: {}", name, file.outcome == Outcome::skipped ? "skipped" : summary(file.report));
    if (file.report.damaged > 0) spdlog::warn("{}: {}", name, damage_text(file.report.damaged));
    for (const std::string& loss : file.report.left_out) {
      if (++losses_[loss] <= named) spdlog::warn("{}: left out: {}", name, loss);
    }
  }

  void close() const {
    for (const auto& [loss, files] : losses_) {
      if (files > named) spdlog::warn("left out of {} more: {}", files - named, loss);
    }
  }

 private:
  static constexpr int named = 5;
  std::map<std::string, int> losses_;
};

ExitStatus status_of(const BatchReport& report) {
  if (report.interrupted) return ExitStatus::interrupted;
  if (count_of(report, Outcome::failed) > 0) return ExitStatus::failed;
  return count_damaged(report) > 0 ? ExitStatus::damaged_input : ExitStatus::done;
}

}  // namespace

ExitStatus run_batch_command(const Command& command, Console& console) {
  const StopSignals signals;
  FileLog log;
  BatchControl control{.on_file = [&](const BatchFile& file) { log.note(file); },
                       .on_progress = [&](const BatchProgress& progress) { console.show_progress(progress); },
                       .stop = signals.token()};
  if (!command.report.empty())
    control.on_start = [&](const auto& files) { check_report_path(command.report, files); };
  const BatchReport report = run_batch(command.config, command.batch, control);
  console.clear_progress();

  log.close();
  if (!report.passed_over.empty()) spdlog::info(passed_over_text(report.passed_over));
  const ExitStatus status = status_of(report);
  spdlog::log(status == ExitStatus::done ? spdlog::level::info : spdlog::level::warn, summary(report));
  if (!command.report.empty()) write_report(command.report, report);
  return status;
}

}  // namespace framefuse::app
