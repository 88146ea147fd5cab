#pragma once

#include "pipeline/chosen_backend.hpp"
#include "pipeline/ring.hpp"

namespace framefuse {

/// What a batch lends to a job, so that it need not start its own.
struct Loan {
  ChosenBackend backend;
  Ring& ring;
};

/// Runs a job that is not live. `settings` are those of `config`, which is read again only for a reload.
Report run_file(const Config& config, const JobSettings& settings, const JobControl& control,
                const Loan* loan = nullptr);

std::string explain_file(const JobSettings& settings);

}  // namespace framefuse
