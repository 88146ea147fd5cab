#include "app/command_line.hpp"

#include <fmt/format.h>

#include <CLI/App.hpp>
#include <CLI/Config.hpp>
#include <CLI/Formatter.hpp>
#include <algorithm>
#include <map>
#include <span>
#include <string>
#include <utility>
#include <vector>

#include "app/self_description.hpp"
#include "framefuse/error.hpp"
#include "framefuse/presets.hpp"

namespace framefuse::app {
namespace {

constexpr const char* examples = R"(Examples:
  framefuse run -i in.mp4 -o out.mp4 -f equalize -f 'blur sigma=2'
  framefuse run job.ini --set filter.blur.sigma=4 --set output.crf=18
  framefuse batch -f denoise -o clean recordings

Exit status: 0 done; 1 failed; 2 wrong arguments or configuration;
3 done, but part of the input was damaged; 130 interrupted.)";

/// The settings that flags such as `-i` stand for, by key.
using Shorthands = std::map<std::string, std::string>;

/// Adds the flags of one command that runs jobs.
class JobOptions {
 public:
  JobOptions(CLI::App& job, Command& command, Shorthands& shorthands)
      : job_(job), command_(command), shorthands_(shorthands) {}

  void of_run() const {
    config();
    option("-i,--input", "INPUT", "input.path", "A file, a camera, a URL, pattern, or - for standard input");
    option("-o,--output", "OUTPUT", "output.path",
           "A file, a virtual camera, a URL, - for standard output, or null");
    filtering();
    option("--shard", "K/N", "pipeline.shard", "Do only part K of N")->take_last();
    flag("-y,--overwrite", "output.overwrite", "Replace an existing output");
    flag("--watch", "pipeline.watch", "Reload the filters when their files are saved");
    flag("--preview", "pipeline.preview", "Show and tune the filters in a browser; needs no output");
    reporting();
  }

  /// The inputs after the first are left over for `take_inputs`: in a list, CLI11 would split a name
  /// such as "[a,b]".
  void of_batch() const {
    Batch& batch = command_.batch;
    const auto add_input = [&batch](const std::string& text) { batch.inputs.emplace_back(text); };
    const auto add_extensions = [&batch](const std::vector<std::string>& texts) {
      for (const std::string& text : texts) {
        const std::size_t equals = text.find('=');
        batch.extensions[equals == std::string::npos ? "" : text.substr(0, equals)] = text.substr(equals + 1);
      }
    };
    config();
    job_.allow_extras();
    job_.add_option_function<std::string>("input", add_input, "Files, and folders to search for them")
        ->option_text("INPUT...");
    file("-o,--output", batch.folder, "Where the outputs go, in the inputs' folder tree")
        ->option_text("FOLDER");
    job_.add_option_function<std::vector<std::string>>(
            "--extension", add_extensions, "Give the outputs, or those of FROM files, another extension")
        ->option_text("[FROM=]TO")
        ->allow_extra_args(false);
    filtering();
    option("-j,--jobs", "N", "pipeline.jobs", "Filter N files at once")->take_last();
    option("--shard", "K/N", "pipeline.shard", "Take only share K of N of the files")->take_last();
    flag("-y,--overwrite", "output.overwrite",
         "Replace files that no batch wrote, or that were changed since");
    reporting();
  }

  /// The parts after the first are left over, like a batch's inputs.
  void of_join() const {
    Join& join = command_.join;
    job_.allow_extras();
    job_.add_option_function<std::string>(
            "part", [&join](const std::string& text) { join.parts.emplace_back(text); },
            "All the parts, in any order")
        ->option_text("PART...");
    job_.add_option("-o,--output", join.output, "A file, a URL, or - for standard output")
        ->option_text("OUTPUT");
    job_.add_flag("-y,--overwrite", join.overwrite, "Replace an existing output");
    reporting();
  }

 private:
  CLI::Option* option(const char* names, const char* value, const std::string& key, const char* help) const {
    const auto set = [&shorthands = shorthands_, key](const std::string& text) { shorthands[key] = text; };
    return job_.add_option_function<std::string>(names, set, help + (" [" + key + "]"))->option_text(value);
  }

  void flag(const char* names, const std::string& key, const char* help) const {
    job_.add_flag_callback(
        names, [&shorthands = shorthands_, key] { shorthands[key] = "yes"; }, help + (" [" + key + "]"));
  }

  CLI::Option* file(const char* names, std::filesystem::path& path, const char* help) const {
    return job_.add_option_function<std::string>(
        names, [&path](const std::string& text) { path = text; }, help);
  }

  void config() const {
    file("config", command_.config.file, "An INI file, or the name of a preset; the flags win over it")
        ->option_text("FILE.ini");
  }

  void filtering() const {
    job_.add_option("-f,--filter", command_.config.filters, "Append a filter; see `framefuse filters`")
        ->option_text("'TYPE key=value ...'")
        ->allow_extra_args(false);
    job_.add_option("--set", command_.config.settings, "Set any key of the INI file")
        ->option_text("SECTION.KEY=VALUE")
        ->allow_extra_args(false);
    option("--backend", "auto|cuda|cpu", "pipeline.backend", "Where the filters run")->take_last();
    option("--frames", "N", "input.frames", "Stop after N frames")->take_last();
  }

  void reporting() const {
    file("--report", command_.report, "Write the closing summary as JSON")->option_text("FILE.json");
    job_.add_flag_callback(
        "-v,--verbose", [&command = command_] { command.verbosity = Verbosity::verbose; }, "Log details too");
    job_.add_flag_callback(
        "-q,--quiet", [&command = command_] { command.verbosity = Verbosity::quiet; },
        "Log only warnings and errors");
    job_.footer(examples);
  }

  CLI::App& job_;
  Command& command_;
  Shorthands& shorthands_;
};

/// Whether a batch's first word is its configuration, and not its first input. `apart` says that it comes
/// before all flags, and the other words after one.
bool names_a_config(const std::filesystem::path& word, bool more_follow, bool apart) {
  std::error_code unknown;
  const bool is_name = word.native().find_first_of("./") == std::string::npos;
  if (std::filesystem::is_directory(word, unknown)) {  // Outputs are often named after their preset.
    return more_follow && apart && is_name &&
           (std::filesystem::exists(word.string() + ".ini", unknown) ||
            std::ranges::count(presets(), word.native(), &Example::name) > 0);
  }
  return word.extension() == ".ini" || word.extension() == ".INI" ||
         (more_follow && (apart || (is_name && !std::filesystem::exists(word, unknown))));
}

/// `literal` are the words after "--".
void take_inputs(const std::string& command, const std::vector<std::string>& left_over,
                 std::span<const char* const> literal, std::vector<std::filesystem::path>& inputs) {
  for (const std::string& word : left_over) {
    if (word.starts_with('-')) {
      throw ConfigError(fmt::format(
          R"({} has no flag "{}". Inputs need no flag; put -- before those that start with a hyphen.)",
          command, word));
    }
    inputs.emplace_back(word);
  }
  inputs.insert(inputs.end(), literal.begin(), literal.end());
}

void find_batch_config(bool first_is_apart, Command& command) {
  std::vector<std::filesystem::path>& inputs = command.batch.inputs;
  if (std::filesystem::path& first = command.config.file;
      !first.empty() && !names_a_config(first, !inputs.empty(), first_is_apart)) {
    inputs.insert(inputs.begin(), std::exchange(first, {}));
  }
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
  const auto add_job = [&](const char* name, Action action, const char* help) {
    return JobOptions(add_command(name, action, help), command, shorthands);
  };
  add_job("run", Action::run, "Filter a video or a picture").of_run();
  add_job("batch", Action::batch, "Filter many files and folders into one folder").of_batch();
  add_job("join", Action::join, "Make the whole from the parts that run --shard wrote").of_join();
  add_job("explain", Action::explain, "Print the plan that run would follow").of_run();
  add_command("filters", Action::filters, "List the filters with their keys, ranges and defaults")
      .add_option("type", command.filter_type, "List only this one");
  add_command("devices", Action::devices,
              "List the GPUs, the CPU's instruction set, the codecs and the cameras");
  add_command("presets", Action::print_text, "List the presets and the example kernels").callback([&] {
    command.text = describe_presets();
  });
  if (const auto text = describe_self(grammar_of(program), {argv + 1, argv + argc})) {
    command.text = *text;
    return command;
  }

  const std::string see_help = " See framefuse --help.";
  const std::span words(argv, argc);
  const bool is_batch = argc > 1 && words[1] == std::string_view("batch");
  const bool lists_inputs = is_batch || (argc > 1 && words[1] == std::string_view("join"));
  const auto mark = lists_inputs ? std::ranges::find(words, std::string_view("--")) : words.end();
  try {
    program.parse(static_cast<int>(mark - words.begin()), argv);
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
  if (lists_inputs) {
    take_inputs(words[1], program.remaining(true), {mark == words.end() ? mark : mark + 1, words.end()},
                is_batch ? command.batch.inputs : command.join.parts);
  }
  if (is_batch) find_batch_config(argc > 3 && words[2][0] != '-' && words[3][0] == '-', command);
  for (const auto& [key, value] : shorthands)
    command.config.settings.emplace_back(key).append("=").append(value);
  return command;
}

}  // namespace framefuse::app
