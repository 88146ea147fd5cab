#pragma once

#include <memory>
#include <string>

#include "kernels/footage.hpp"

namespace framefuse {

/// What footage does where it turns out to be damaged after it has opened.
enum class OnDamage {
  fail,  ///< A mask with a hole in it would show what it is there to hide.
  hold,  ///< Warn, and keep the last good picture: the file may be in the middle of being saved again.
};

/// A local picture or video, decoded as its times are asked for. Throws Error where it is missing or
/// damaged.
std::shared_ptr<Footage> open_footage(const std::string& path, OnDamage on_damage);

/// Whether `footage` came from one file, which is still as it was. From any thread.
bool is_unchanged(const Footage& footage);

}  // namespace framefuse
