#pragma once

#include <string>

#include "framefuse/remote.hpp"

namespace framefuse::app {

/// What the preview page shows beside the pictures, as JSON.
std::string preview_state(const Remote& remote);

}  // namespace framefuse::app
