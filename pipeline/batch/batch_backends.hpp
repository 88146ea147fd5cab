#pragma once

#include "pipeline/chosen_backend.hpp"

namespace framefuse {

/// A back end for each GPU of `pipeline.devices`, or else one for the CPU, with a single thread.
/// `few_pictures` says that CUDA would not repay its start. Throws Error where a GPU is demanded and cannot
/// be used, and ConfigError for a user's kernel that does not compile.
std::vector<ChosenBackend> start_backends(const JobSettings& settings, bool few_pictures);

}  // namespace framefuse
