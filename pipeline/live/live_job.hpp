#pragma once

#include "config/job_settings.hpp"
#include "framefuse/job.hpp"

namespace framefuse {

/// `run` and `explain` for settings whose input is live. Both paths are set.
Report run_live(const Config& config, const JobSettings& settings, const JobControl& control);
std::string explain_live(JobSettings settings);

}  // namespace framefuse
