#pragma once

#include <filesystem>
#include <string>
#include <vector>

#include "framefuse/job.hpp"

namespace framefuse {

struct Join {
  /// What the jobs with `pipeline.shard` = 1/N to N/N wrote, in any order and under any names.
  std::vector<std::filesystem::path> parts;
  std::string output;  ///< As `output.path`.
  bool overwrite = false;
};

/// Makes the whole from its parts, without encoding its video again. Throws ConfigError, before the output is
/// touched, for parts that are missing, repeated or of different jobs, and Error for an unfinished or damaged
/// one. A stop leaves no output. The report has no back end and no stages.
Report join(const Join& request, const JobControl& control = {});

}  // namespace framefuse
