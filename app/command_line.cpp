#include "app/command_line.hpp"

#include <CLI/App.hpp>
#include <CLI/Config.hpp>
#include <CLI/Formatter.hpp>
#include <map>
#include <string>
#include <vector>

#include "framefuse/error.hpp"

namespace framefuse::app {
namespace {

constexpr const char* examples = R"(Examples:
  framefuse run -i in.mp4 -o out.mp4 -f equalize -f 'blur sigma=2'
  framefuse run job.ini --set filter.blur.sigma=4 --set output.crf=18

Exit status: 0 done; 1 failed; 2 wrong arguments or configuration;
3 done, but part of the input was damaged; 130 interrupted.)";

/// The settings that flags such as `-i` stand for, by key.
using Shorthands = std::map<std::string, std::string>;

void add_job_options(CLI::App& job, Command& command, Shorthands& shorthands) {
  const auto option = [&](const char* names, const char* value, const std::string& key, const char* help) {
    const auto set = [&shorthands, key](const std::string& text) { shorthands[key] = text; };
    return job.add_option_function<std::string>(names, set, help + (" [" + key + "]"))->option_text(value);
  };
  const auto flag = [&](const char* names, const std::string& key, const char* help) {
    job.add_flag_callback(
        names, [&shorthands, key] { shorthands[key] = "yes"; }, help + (" [" + key + "]"));
  };
  const auto file = [&](const char* names, std::filesystem::path& path, const char* help) {
    return job.add_option_function<std::string>(
        names, [&path](const std::string& text) { path = text; }, help);
  };

  file("config", command.config.file, "An INI file; the flags win over it")->option_text("FILE.ini");
  option("-i,--input", "INPUT", "input.path", "A file, a camera, a URL, pattern, or - for standard input");
  option("-o,--output", "OUTPUT", "output.path",
         "A file, a virtual camera, a URL, - for standard output, or null");
  job.add_option("-f,--filter", command.config.filters, "Append a filter; see `framefuse filters`")
      ->option_text("'TYPE key=value ...'")
      ->allow_extra_args(false);
  job.add_option("--set", command.config.settings, "Set any key of the INI file")
      ->option_text("SECTION.KEY=VALUE")
      ->allow_extra_args(false);
  option("--backend", "auto|cuda|cpu", "pipeline.backend", "Where the filters run")->take_last();
  option("--frames", "N", "input.frames", "Stop after N frames")->take_last();
  option("--shard", "K/N", "pipeline.shard", "Do only part K of N")->take_last();
  flag("-y,--overwrite", "output.overwrite", "Replace an existing output");
  flag("--watch", "pipeline.watch", "Reload the filters when their files are saved");
  flag("--preview", "pipeline.preview", "Show and tune the filters in a browser; needs no output");
  file("--report", command.report, "Write the closing summary as JSON")->option_text("FILE.json");
  job.add_flag_callback(
      "-v,--verbose", [&] { command.verbosity = Verbosity::verbose; }, "Log details too");
  job.add_flag_callback(
      "-q,--quiet", [&] { command.verbosity = Verbosity::quiet; }, "Log only warnings and errors");
  job.footer(examples);
}

/// CLI11 lists the words that it could not place; this names the first, and the likely remedy.
std::string unexpected_word(const CLI::App& program) {
  const std::string word = program.remaining(true).front();
  if (program.get_subcommands().empty()) {
    std::string names;
    for (const CLI::App* each : program.get_subcommands(nullptr)) {
      names += (names.empty() ? "" : ", ") + each->get_name();
    }
    return "\"" + word + "\" is not a command. Start with one of: " + names + '.';
  }
  if (word.starts_with('-')) return "there is no flag \"" + word + "\".";
  return "unexpected argument \"" + word + "\". A value with spaces needs quotes, as in -f 'blur sigma=2'.";
}

}  // namespace

Command parse_command_line(int argc, const char* const* argv) {
  Command command;
  Shorthands shorthands;
  CLI::App program("Filters video on an NVIDIA GPU, or on the CPU where there is none.", "framefuse");
  program.set_version_flag("--version", "framefuse " FRAMEFUSE_VERSION);
  program.require_subcommand(0, 1);
  program.footer(examples);
  const auto add_command = [&](const char* name, Action action, const char* help) -> CLI::App& {
    return *program.add_subcommand(name, help)->footer("")->callback([&command, action] {
      command.action = action;
    });
  };
  add_job_options(add_command("run", Action::run, "Filter a video or a picture"), command, shorthands);
  add_job_options(add_command("explain", Action::explain, "Print the plan that run would follow"), command,
                  shorthands);
  add_command("filters", Action::filters, "List the filters with their keys, ranges and defaults")
      .add_option("type", command.filter_type, "List only this one");
  add_command("devices", Action::devices,
              "List the GPUs, the CPU's instruction set, the codecs and the cameras");

  const std::string see_help = " See framefuse --help.";
  try {
    program.parse(argc, argv);
  } catch (const CLI::CallForHelp&) {
    command.text = program.help();
    return command;
  } catch (const CLI::CallForVersion& version) {
    command.text = std::string(version.what()) + '\n';
    return command;
  } catch (const CLI::ExtrasError&) {
    throw ConfigError(unexpected_word(program) + see_help);
  } catch (const CLI::ParseError& error) {
    throw ConfigError(error.what() + ('.' + see_help));
  }
  if (program.get_subcommands().empty()) {
    throw ConfigError("a command is needed, as in: framefuse run -i in.mp4 -o out.mp4 -f equalize." +
                      see_help);
  }
  for (const auto& [key, value] : shorthands)
    command.config.settings.emplace_back(key).append("=").append(value);
  return command;
}

}  // namespace framefuse::app
