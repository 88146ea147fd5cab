#pragma once

#include <string>
#include <vector>

namespace framefuse::app {

/// The command line as the parser has it, for the manual page and the shells' completion.
struct Grammar {
  struct Argument {
    std::vector<std::string> flags;  ///< Such as "-i" and "--input"; none for a positional argument.
    std::string name;                ///< Of a positional argument.
    std::string value;               ///< Such as "FILE.json" or "auto|cuda|cpu"; empty for a switch.
    std::string help;
  };

  std::string name;
  std::string help;
  std::vector<Argument> arguments;
  std::vector<Grammar> commands;
};

/// Takes a `CLI::App`. It is a template so that only the parser's file compiles CLI11.
Grammar grammar_of(const auto& app) {
  Grammar grammar{app.get_name(), app.get_description(), {}, {}};
  for (const auto* option : app.get_options()) {
    Grammar::Argument& argument = grammar.arguments.emplace_back();
    for (const std::string& name : option->get_snames()) argument.flags.push_back('-' + name);
    for (const std::string& name : option->get_lnames()) argument.flags.push_back("--" + name);
    if (argument.flags.empty()) argument.name = option->get_name();
    if (option->get_items_expected_max() > 0)
      argument.value =
          option->get_option_text().empty() ? option->get_type_name() : option->get_option_text();
    argument.help = option->get_description();
  }
  for (const auto* command : app.get_subcommands(nullptr)) grammar.commands.push_back(grammar_of(*command));
  return grammar;
}

}  // namespace framefuse::app
