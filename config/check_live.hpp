#pragma once

#include <vector>

#include "config/job_settings.hpp"
#include "config/section.hpp"

namespace framefuse::config {

/// The keys of `[input]` that only a live run uses.
std::vector<Parameter> live_input_parameters();

/// Checks the outputs against one another. Where `[output]` has no path, the first named one takes its place.
void check_outputs(const std::vector<Section>& sections, JobSettings& job);

/// Decides whether the job is live, and reads the keys that apply if it is. Throws ConfigError.
/// `path_in_file` is the INI's own input, if any. Where a flag has put another kind of input in its place,
/// the INI's keys that do not apply to that are passed over.
void check_live(const std::vector<Section>& sections, const std::string& path_in_file, JobSettings& job);

}  // namespace framefuse::config
