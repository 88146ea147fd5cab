#pragma once

#include "pipeline/batch_shares.hpp"
#include "pipeline/file_job.hpp"

namespace framefuse {

/// Runs a batch's jobs one after another, and keeps from each what saves the next one time.
class BatchWorker {
 public:
  /// What all workers have in common.
  struct Common {
    const JobSettings& settings;
    Shares shares;
    MemoryGate gate;
    SlotStock stock;
  };

  BatchWorker(Common& common, ChosenBackend backend);

  /// Filters `input` on `cores` of the machine. Throws as `run_file` does.
  Report run(const std::filesystem::path& input, const io::OutputSettings& output, int cores,
             const JobControl& control);

 private:
  Common& common_;
  ChosenBackend backend_;
  int cpu_threads_ = 0;
  JobSettings settings_;
  bool has_own_footage_ = false;
};

}  // namespace framefuse
