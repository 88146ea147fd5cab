#pragma once

namespace framefuse::app {

enum class ExitStatus { done = 0, failed = 1, wrong_arguments = 2, damaged_input = 3, interrupted = 130 };

}  // namespace framefuse::app
