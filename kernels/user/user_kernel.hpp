#pragma once

#include <span>
#include <string>
#include <vector>

#include "kernels/filter.hpp"

namespace framefuse {

inline constexpr std::size_t max_kernel_bytes = 256 << 10;
inline constexpr std::size_t max_kernel_numbers = 32;
inline constexpr std::size_t max_kernel_images = 4;

/// A user's kernel, read but not yet compiled.
struct UserKernel {
  struct Member {
    std::string name;  ///< As the kernel spells it.
    int line = 1;
  };

  Origin origin;     ///< Of the first line of `text`.
  std::string text;  ///< As typed, for messages.
  std::string code;  ///< The same lines, without comments and declarations, with every literal a float.
  std::vector<Parameter> parameters;
  std::vector<Member> members;      ///< One for each of `parameters`.
  std::vector<std::string> images;  ///< The names of the parameters that are images.
  std::vector<std::string> macros;
  int apply_line = 1;
  bool reads_neighbours = false;
  bool reads_previous = false;
};

// These throw ConfigError for what is wrong with the declarations or the outline of the code.
UserKernel parse_kernel(std::string text, Origin origin);
UserKernel parse_kernel_body(const std::string& body, const Origin& origin);
/// `named_at` is where the user gave the path.
UserKernel read_kernel_file(const std::string& path, const Origin& named_at);

/// The kernel as `framefuse::api::kernel_INDEX::Entry`, for a source that includes kernel_api.hpp.
std::string kernel_source(const UserKernel& kernel, int index);

/// Throws ConfigError with the errors in a compiler's `log`, in terms of the users' own files, where
/// `kernels[i]` had index i. Returns where the log blames none of them.
void blame_kernels(const std::string& log, std::span<const UserKernel* const> kernels);

/// "file:line: message", then the text of that line.
std::string kernel_message(const UserKernel& kernel, int line, const std::string& message);

}  // namespace framefuse
