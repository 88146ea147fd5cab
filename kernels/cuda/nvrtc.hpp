#pragma once

#include <string>

#include "kernels/cuda/pass_source.hpp"

namespace framefuse {

/// Throws Error where NVRTC is not installed.
void load_nvrtc();

/// A module for a compute capability such as 90: a cubin, or PTX for a card newer than NVRTC. Needs no GPU.
/// Throws ConfigError where a user's kernel is at fault.
std::string compile_pass(const PassSource& source, int architecture);

}  // namespace framefuse
