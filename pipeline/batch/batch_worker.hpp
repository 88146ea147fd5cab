#pragma once

#include <list>
#include <map>

#include "pipeline/batch/batch_shares.hpp"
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
    std::map<int, MemoryGate> gpu_gates{};  ///< By device.
  };

  BatchWorker(Common& common, ChosenBackend backend);

  /// Filters `input` on `cores` of the machine. The output will be renamed to `final_name`. Throws as
  /// `run_file` does.
  Report run(const std::filesystem::path& input, const io::OutputSettings& output,
             const std::filesystem::path& final_name, int cores, const JobControl& control);

 private:
  /// The memory that is held for a job.
  using Tickets = std::vector<std::shared_ptr<void>>;

  io::OutputSettings admit(const Route& route, bool still, Tickets& tickets, const std::stop_token& stop);
  /// Lets go of what no gate counts while the worker waits.
  void drop_kept_memory();
  std::shared_ptr<CompiledChain> chain_for(const PlanRequest& request);

  Common& common_;
  ChosenBackend backend_;
  int cpu_threads_ = 0;
  JobSettings settings_;
  bool last_job_ended_well_ = false;
  std::list<std::pair<PlanRequest, std::shared_ptr<CompiledChain>>> chains_;  ///< The last used is first.
};

}  // namespace framefuse
