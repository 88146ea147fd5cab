#pragma once

#include "kernels/plan/plan.hpp"

namespace framefuse {

/// Where a history holds integer samples that have only been scaled, this keeps the samples instead, in as
/// little as a quarter of the memory, and has its readers do the scaling.
void narrow_histories(std::vector<Pass>& passes, std::span<const Storage> storages);

}  // namespace framefuse
