#pragma once

#include <string>
#include <variant>
#include <vector>

namespace framefuse {

/// `double` for numbers, integers and times, `bool` for switches, `std::string` for the rest.
using Value = std::variant<double, bool, std::string>;

/// One key of a filter or of a section. Checking, help and documentation all come from these.
struct Parameter {
  enum class Kind {
    number,
    integer,
    time,  ///< Seconds, also typed as [hh:]mm:ss.
    boolean,
    choice,
    text,
    path,   ///< A file; relative to the INI file that names it.
    image,  ///< A path whose picture or video the pipeline opens as one of `FilterSpec::images`.
    code,   ///< C++ source on one line: `;` and spaces belong to it.
  };

  std::string name;  ///< In lower case.
  Kind kind = Kind::number;
  Value initial;
  double minimum = 0;  ///< Both ends are allowed.
  double maximum = 0;
  std::vector<std::string> choices;
  std::string help;  ///< One sentence.

  static Parameter number(std::string name, double initial, double minimum, double maximum,
                          std::string help) {
    return {std::move(name), Kind::number, initial, minimum, maximum, {}, std::move(help)};
  }
  static Parameter integer(std::string name, double initial, double minimum, double maximum,
                           std::string help) {
    return {std::move(name), Kind::integer, initial, minimum, maximum, {}, std::move(help)};
  }
  static Parameter boolean(std::string name, bool initial, std::string help) {
    return {std::move(name), Kind::boolean, initial, 0, 0, {}, std::move(help)};
  }
  /// The first choice is the default.
  static Parameter choice(std::string name, std::vector<std::string> choices, std::string help) {
    Value initial = choices.front();
    return {std::move(name), Kind::choice, std::move(initial), 0, 0, std::move(choices), std::move(help)};
  }
  /// A text, path, image or code.
  static Parameter string(std::string name, Kind kind, std::string help, std::string initial = {}) {
    return {std::move(name), kind, std::move(initial), 0, 0, {}, std::move(help)};
  }
};

}  // namespace framefuse
