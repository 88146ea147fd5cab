#include "kernels/cpu/workspace.hpp"

#include <algorithm>

#include "kernels/pages.hpp"

namespace framefuse {

void Workspace::Needs::include(const Needs& other) {
  for (const auto need : {&Needs::row_length, &Needs::ring_floats, &Needs::windows, &Needs::window_rows,
                          &Needs::taps, &Needs::counts}) {
    this->*need = std::max(this->*need, other.*need);
  }
}

Workspace::Workspace(const Needs& needs)
    : windows(needs.windows),
      staged(needs.windows),
      tap_rows(needs.taps),
      steps(needs.row_length + row_padding),
      counts(needs.counts),
      pitch_(pitch_for(needs.row_length)),
      window_rows_(needs.window_rows),
      memory_(
          allocate_pages((lead + (fixed_rows + window_rows_) * pitch_ + needs.ring_floats) * sizeof(float))) {
}

}  // namespace framefuse
