#pragma once

#include "pipeline/chosen_backend.hpp"
#include "pipeline/ring.hpp"
#include "pipeline/route.hpp"

namespace framefuse {

/// What a batch lends to a job, so that it need not start its own.
struct Loan {
  ChosenBackend backend;
  Ring& ring;
  /// Called before the output is opened. Waits until there is memory for the job, and gives the output's
  /// settings, with its share of the cores.
  std::function<io::OutputSettings(const Route&, bool still)> admit{};
  /// A chain of the job's filters that has seen no frame.
  std::function<std::shared_ptr<CompiledChain>(const PlanRequest&)> chain_for{};
};

/// Runs a job that is not live. `settings` are those of `config`, which is read again only for a reload.
Report run_file(const Config& config, const JobSettings& settings, const JobControl& control,
                const Loan* loan = nullptr);

std::string explain_file(const JobSettings& settings);

}  // namespace framefuse
