#pragma once

#include "pipeline/batch/batch_listing.hpp"
#include "pipeline/batch/batch_output.hpp"
#include "pipeline/batch/batch_worker.hpp"

namespace framefuse {

/// One file of a batch, from the look at its output to its outcome. What goes wrong becomes that outcome.
class BatchTask {
 public:
  /// What all tasks have in common.
  struct Common {
    const JobSettings& settings;
    std::filesystem::path folder;
    Fingerprint filters;
    BatchLedger ledger;
    std::stop_token stop;
    bool folder_is_input = false;
  };

  /// Finds out whether the file is finished or cannot be done, and otherwise leaves it for `perform`.
  BatchTask(const ListedFile& listed, Common& common);

  void perform(BatchWorker& worker, int cores, const JobControl& control);

  BatchFile file;
  std::uintmax_t bytes;
  bool refused = false;  ///< It failed with a ConfigError.

 private:
  void fail(const std::exception& error);

  io::OutputSettings settings_;
  std::optional<BatchOutput> output_;
};

}  // namespace framefuse
