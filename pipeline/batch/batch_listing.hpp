#pragma once

#include "config/job_settings.hpp"
#include "framefuse/batch.hpp"

namespace framefuse {

struct ListedFile {
  std::filesystem::path input;
  std::filesystem::path name;    ///< The output's path in the batch's folder.
  std::filesystem::path origin;  ///< The input's path from that folder: it holds when both are moved.
  std::uintmax_t bytes = 0;
  std::string error{};  ///< Of a folder that cannot be read.
};

struct BatchListing {
  std::vector<ListedFile> files;  ///< Those of `pipeline.shard`, sorted by name.
  std::vector<std::filesystem::path> passed_over;
  bool cut_short = false;        ///< By a stop; it then has no files.
  bool folder_is_input = false;  ///< The output folder was named among the inputs, and passed over.
};

/// Finds the inputs and names their outputs, and writes nothing. Throws ConfigError where there is no
/// input, where two have one output, and where an output would replace an input or one of `protected_files`.
BatchListing list_batch(const Batch& batch, const JobSettings& settings,
                        const std::vector<std::filesystem::path>& protected_files,
                        const std::stop_token& stop);

}  // namespace framefuse
