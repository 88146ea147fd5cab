#pragma once

#include <memory>
#include <string>

#include "kernels/footage.hpp"

namespace framefuse {

/// A local picture or video, decoded as its times are asked for. Throws Error where it is missing or
/// damaged, also later: a mask with a hole in it would show what it is there to hide.
std::shared_ptr<Footage> open_footage(const std::string& path);

}  // namespace framefuse
