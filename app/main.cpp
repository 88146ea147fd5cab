#include <spdlog/spdlog.h>

#include <algorithm>
#include <cerrno>
#include <csignal>
#include <cstdio>
#include <cstdlib>
#include <new>
#include <system_error>

#include "app/batch_command.hpp"
#include "app/command_line.hpp"
#include "app/console.hpp"
#include "app/exit_status.hpp"
#include "app/job_text.hpp"
#include "app/preview_server.hpp"
#include "app/report_file.hpp"
#include "app/stop_signals.hpp"
#include "framefuse/error.hpp"
#include "framefuse/job.hpp"

namespace framefuse::app {
namespace {

ExitStatus print(const std::string& text) {
  if (std::fwrite(text.data(), 1, text.size(), stdout) != text.size() || std::fflush(stdout) != 0) {
    throw Error("cannot write to standard output: " + std::generic_category().message(errno) + '.');
  }
  return ExitStatus::done;
}

std::shared_ptr<void> serve_preview(Remote& remote) {
  auto server = std::make_shared<PreviewServer>(remote);
  // Even a quiet job says it, since there is no other way to learn it.
  spdlog::log(std::max(spdlog::level::info, spdlog::get_level()), "preview: {}", server->address());
  return server;
}

std::vector<std::filesystem::path> files_of(const Join& request) {
  std::vector<std::filesystem::path> files = request.parts;
  files.emplace_back(request.output == "-" ? "/dev/stdout" : request.output);
  return files;
}

ExitStatus run_job(const Command& command, Console& console) {
  const bool joins = command.action == Action::join;
  if (!command.report.empty())
    check_report_path(command.report, joins ? files_of(command.join) : files_of(command.config));
  const StopSignals signals;
  const auto on_progress = [&](const Progress& progress) { console.show_progress(progress); };
  const JobControl control{on_progress, signals.token(), serve_preview};
  const Report report = joins ? join(command.join, control) : run(command.config, control);
  console.clear_progress();

  if (report.damaged > 0) spdlog::warn(damage_text(report.damaged));
  // Even a quiet job says where its partial file is.
  spdlog::log(report.interrupted ? spdlog::level::warn : spdlog::level::info, summary(report));
  for (const StageTime& stage : report.stages)
    spdlog::debug("{} worked for {:.3f} s", stage.name, stage.seconds);
  if (!command.report.empty()) write_report(command.report, report);

  if (report.interrupted) return ExitStatus::interrupted;
  if (report.live && report.live->stopped) return ExitStatus::done;
  return report.damaged > 0 ? ExitStatus::damaged_input : ExitStatus::done;
}

ExitStatus perform(const Command& command, Console& console) {
  console.set_verbosity(command.verbosity);
  switch (command.action) {
    case Action::run:
    case Action::join:
      return run_job(command, console);
    case Action::batch:
      return run_batch_command(command, console);
    case Action::explain:
      return print(explain(command.config));
    case Action::filters:
      return print(describe_filters(command.filter_type));
    case Action::devices:
      return print(describe_devices());
    case Action::print_text:
      break;
  }
  return print(command.text);
}

/// The one place where an error reaches the user.
ExitStatus run_program(int argc, const char* const* argv) {
  Console console;
  const auto fail = [&](const char* message, ExitStatus status) {
    console.clear_progress();
    spdlog::error("{}", message);
    return status;
  };
  try {
    return perform(parse_command_line(argc, argv), console);
  } catch (const ConfigError& error) {
    return fail(error.what(), ExitStatus::wrong_arguments);
  } catch (const std::bad_alloc&) {
    return fail("there is not enough memory.", ExitStatus::failed);
  } catch (const std::exception& error) {
    return fail(error.what(), ExitStatus::failed);
  }
}

}  // namespace
}  // namespace framefuse::app

int main(int argc, char** argv) {
  // A closed pipe or a file-size limit then fails the write, and the job can clean up and name the cause.
  std::signal(SIGPIPE, SIG_IGN);
  std::signal(SIGXFSZ, SIG_IGN);
  // SVT-AV1 logs past libav and has no other switch. Later, another thread could be reading the environment.
  setenv("SVT_LOG", "1", 0);
  return static_cast<int>(framefuse::app::run_program(argc, argv));
}
