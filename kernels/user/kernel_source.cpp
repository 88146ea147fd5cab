// Wraps a kernel for a compiler, and reads that compiler's errors back.
#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <charconv>
#include <optional>
#include <sstream>
#include <utility>

#include "framefuse/error.hpp"
#include "kernels/user/user_kernel.hpp"

namespace framefuse {
namespace {

/// Stands for the user's file in #line, so that no path is ever written into source.
constexpr std::string_view marker = "users-kernel-";
constexpr std::size_t most_errors = 5;

struct Place {
  std::size_t kernel = 0;
  int line = 0;
};

/// Reads "users-kernel-2:14" from GCC and Clang, and "users-kernel-2(14" from NVRTC.
std::optional<Place> find_place(std::string_view text) {
  const std::size_t start = text.find(marker);
  if (start == std::string_view::npos) return std::nullopt;
  Place place;
  const char* end = text.data() + text.size();
  const char* separator = std::from_chars(text.data() + start + marker.size(), end, place.kernel).ptr;
  if (separator == end || std::from_chars(separator + 1, end, place.line).ec != std::errc())
    return std::nullopt;
  return place;
}

std::string without_namespaces(std::string message, std::size_t index) {
  for (const std::string& prefix :
       {fmt::format("framefuse::api::kernel_{}::", index), std::string("framefuse::api::")}) {
    for (std::size_t at = 0; (at = message.find(prefix, at)) != std::string::npos;)
      message.erase(at, prefix.size());
  }
  return message;
}

}  // namespace

std::string kernel_source(const UserKernel& kernel, int index) {
  const auto from_line = [&](int line) { return fmt::format("#line {} \"{}{}\"\n", line, marker, index); };
  std::string members;
  std::string initialisers;
  int values = 0;
  int pictures = 2;
  for (std::size_t i = 0; i < kernel.members.size(); ++i) {
    const bool image = kernel.parameters[i].kind == Parameter::Kind::image;
    members += fmt::format("{}{} {};\n", from_line(kernel.members[i].line), image ? "Image" : "float",
                           kernel.members[i].name);
    initialisers +=
        image ? fmt::format(", Image(a.pictures[{}])", pictures++) : fmt::format(", a.values[{}]", values++);
  }
  if (kernel.reads_neighbours) members += "using Surroundings::at; using Surroundings::sample;\n";
  if (kernel.reads_previous)
    members += "using Surroundings::previous; using Surroundings::sample_previous;\n";
  std::string undefine;
  for (const std::string& macro : kernel.macros) undefine += fmt::format("#undef {}\n", macro);
  return fmt::format(
      "namespace framefuse::api::kernel_{index} {{\n"
      "struct Context : Surroundings {{\n{members}}};\n"
      "{first_line}{code}\n\n{undefine}{apply_line}"
      "struct Entry {{ static constexpr int value_count = {values}, picture_count = {pictures}; "
      "static constexpr bool looks_around = {looks_around}; "
      "static api::Pixel run(api::Pixel p, const Surroundings& s, const Arguments& a) {{ "
      "api::Pixel given = api::saturate(p); Context c{{s{initialisers}}}; "
      "const api::Pixel result = apply(given, c); return api::saturate(result); }} }};\n"
      "}}\n#line 1 \"generated\"\n",
      fmt::arg("index", index), fmt::arg("members", members), fmt::arg("first_line", from_line(1)),
      fmt::arg("code", kernel.code), fmt::arg("undefine", undefine),
      fmt::arg("apply_line", from_line(kernel.apply_line)), fmt::arg("values", values),
      fmt::arg("pictures", pictures),
      fmt::arg("looks_around", kernel.reads_neighbours || kernel.reads_previous),
      fmt::arg("initialisers", initialisers));
}

std::string kernel_message(const UserKernel& kernel, int line, const std::string& message) {
  std::istringstream lines(kernel.text);
  std::string text;
  int reached = 0;
  for (std::string next; reached < line && std::getline(lines, next); ++reached) text = next;
  text.erase(text.find_last_not_of(" \t\r") + 1);
  text.erase(0, text.find_first_not_of(" \t"));
  const Origin place{kernel.origin.file, kernel.origin.line + std::max(reached, 1) - 1};
  return fmt::format("{}: {}\n    {:.200}", to_string(place), message, text);
}

void blame_kernels(const std::string& log, std::span<const UserKernel* const> kernels) {
  // An error inside the kernel API names the user's line before it (GCC) or after it (NVRTC, Clang).
  std::vector<std::string> messages;
  std::optional<Place> caller;
  std::string unplaced;
  const auto report = [&](Place place, const std::string& cause) {
    if (place.kernel >= kernels.size() || messages.size() == most_errors) return;
    std::string message =
        kernel_message(*kernels[place.kernel], place.line, without_namespaces(cause, place.kernel));
    if (std::ranges::count(messages, message) == 0) messages.push_back(std::move(message));
  };
  std::istringstream lines(log);
  for (std::string line; std::getline(lines, line);) {
    if (const std::size_t at = line.find(" at line "); at != std::string::npos) {
      // NVRTC: ... at line 14 of users-kernel-2
      const std::size_t file = line.find(marker, at);
      if (file != std::string::npos) line = line.substr(file) + ':' + line.substr(at + 9, file - at - 9);
    }
    const std::optional<Place> place = find_place(line);
    const std::size_t error = std::min(line.find(": error"), line.find(": fatal error"));
    const std::size_t cause = error == std::string::npos ? error : line.find(": ", error + 2);
    if (cause != std::string::npos) {
      const std::optional<Place> blamed = place ? place : std::exchange(caller, std::nullopt);
      if (blamed) report(*blamed, line.substr(cause + 2));
      if (!blamed && unplaced.empty()) unplaced = line.substr(cause + 2);
    } else if (place && !unplaced.empty()) {
      report(*place, std::exchange(unplaced, {}));
    } else if (place && line.find("required from") != std::string::npos) {
      caller = place;
    }
  }
  if (!messages.empty()) throw ConfigError(fmt::to_string(fmt::join(messages, "\n")));
}

}  // namespace framefuse
