#include "app/self_description.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <sstream>

#include "framefuse/job.hpp"
#include "framefuse/presets.hpp"

namespace framefuse::app {
namespace {

using Argument = Grammar::Argument;

class Completion {
 public:
  explicit Completion(std::string typed) : typed_(std::move(typed)) {}

  void offer(const std::string& word, const std::string& help = {}) {
    if (word.starts_with(typed_)) text_ += fmt::format("{}\t{}\n", word, help);
  }

  void offer_values(const Argument& argument) {
    if (argument.name == "type" || argument.value.starts_with("'TYPE")) {
      // A filter's first line is "NAME: help".
      std::istringstream lines(describe_filters());
      for (std::string line; std::getline(lines, line);) {
        const std::size_t end = line.find(": ");
        if (end < line.find(' ')) offer(line.substr(0, end), line.substr(end + 2));
      }
    } else if (argument.value.find('|') != std::string::npos) {
      std::istringstream choices(argument.value);
      for (std::string choice; std::getline(choices, choice, '|');) offer(choice);
    } else {
      if (argument.value.find(".ini") != std::string::npos) {
        for (const Example& preset : presets()) offer(preset.name, preset.help);
      }
      const auto names = [&](const char* word) { return argument.value.find(word) != std::string::npos; };
      if (argument.flags.empty() ||
          std::ranges::any_of(std::array{"FILE", "FOLDER", "INPUT", "OUTPUT"}, names))
        takes_files_ = true;
    }
  }

  [[nodiscard]] std::string text() const { return takes_files_ ? text_ + "files\n" : text_; }

 private:
  std::string typed_;
  std::string text_;
  bool takes_files_ = false;
};

std::string complete(const Grammar& program, std::span<const char* const> before, const std::string& last) {
  Completion completion(last);
  const auto named = std::ranges::find(program.commands, before.empty() ? "" : before[0], &Grammar::name);
  const Grammar& command = named == program.commands.end() ? program : *named;
  for (const Argument& argument : command.arguments) {
    if (!before.empty() && !argument.value.empty() && std::ranges::count(argument.flags, before.back()) > 0) {
      completion.offer_values(argument);
      return completion.text();
    }
  }
  for (const Grammar& each : command.commands) {
    if (before.empty()) completion.offer(each.name, each.help);
  }
  for (const Argument& argument : command.arguments) {
    if (last.starts_with('-')) {
      for (const std::string& flag : argument.flags) completion.offer(flag, argument.help);
    } else if (argument.flags.empty()) {
      completion.offer_values(argument);
    }
  }
  return completion.text();
}

std::string roff(std::string_view text) {
  const auto escape = [](char c) {
    return c == '-'    ? "\\-"
           : c == '\\' ? "\\e"
           : c == '\'' ? "\\(aq"
           : c == '`'  ? "\\(ga"
                       : std::string(1, c);
  };
  std::string result = text.starts_with('.') ? "\\&" : "";
  for (const char c : text) result += escape(c);
  return result;
}

std::string manual_item(const std::string& bold, const std::string& italic, const std::string& help) {
  return fmt::format(".TP\n\\fB{}\\fR{}\\fI{}\\fR\n{}\n", roff(bold),
                     bold.empty() || italic.empty() ? "" : " ", roff(italic), roff(help));
}

std::string manual(const Grammar& program) {
  std::string text = ".SH COMMANDS\n";
  std::string previous;
  const Grammar* first_with_them = nullptr;
  for (const Grammar& command : program.commands) {
    text += fmt::format(".SS {} {}\n{}.\n", program.name, command.name, roff(command.help));
    std::string items;
    for (const Argument& argument : command.arguments) {
      if (std::ranges::count(argument.flags, "--help") > 0) continue;
      items +=
          manual_item(fmt::format("{}", fmt::join(argument.flags, ", ")),
                      argument.value == "TEXT" && argument.flags.empty() ? argument.name : argument.value,
                      argument.help + '.');
    }
    if (items.empty() || items != previous) first_with_them = &command;
    text += first_with_them == &command
                ? items
                : fmt::format("It takes the arguments of \\fB{}\\fR.\n", first_with_them->name);
    previous = items;
  }
  text += ".SH PRESETS\nA preset's name stands in place of an INI file.\n";
  for (const Example& preset : presets()) text += manual_item(preset.name, "", preset.help);
  text += ".SH EXAMPLE KERNELS\nA kernel's name stands in place of its file.\n";
  for (const Example& kernel : example_kernels()) text += manual_item(kernel.name, "", kernel.help);
  return text;
}

std::string table(const std::string& title, const std::vector<Example>& examples) {
  if (examples.empty()) return title + ": none are installed.\n";
  std::string text = fmt::format("{}, from {}:\n", title, examples.front().file.parent_path().string());
  for (const Example& example : examples) text += fmt::format("  {:<22}{}\n", example.name, example.help);
  return text;
}

}  // namespace

std::optional<std::string> describe_self(const Grammar& program, std::span<const char* const> words) {
  const std::string_view first = words.empty() ? "" : words[0];
  if (first == "--manual") return manual(program);
  if (first == "--complete" && words.size() > 1)
    return complete(program, words.subspan(1, words.size() - 2), words.back());
  return std::nullopt;
}

std::string describe_presets() {
  return table("Presets for `framefuse run NAME`", presets()) + '\n' +
         table("Kernels for `-f 'kernel file=NAME'`", example_kernels());
}

}  // namespace framefuse::app
