#pragma once

#include <cstdint>
#include <functional>
#include <string>

namespace framefuse {

/// Machine code for `recipe`, which holds all that affects it beyond the embedded sources: from memory,
/// from the user's cache folder, or else from `compile`. A folder that is damaged, shared or read-only
/// only costs the compilation. Safe across threads and processes.
std::string cached_code(const std::string& recipe, const std::function<std::string()>& compile);

/// How often this process has had to compile.
std::int64_t compilation_count();

}  // namespace framefuse
