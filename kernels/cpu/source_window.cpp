#include "kernels/cpu/source_window.hpp"

#include <bit>

namespace framefuse {

SourceWindow::SourceWindow(const SourceRef& source, int reach, const Routines& routines,
                           Workspace::Needs& needs)
    : routines_(&routines),
      layout_(source.access.layout),
      reach_(reach),
      index_(needs.windows++),
      first_row_(needs.window_rows),
      rows_(static_cast<int>(std::bit_ceil(2U * reach + 1))) {
  needs.window_rows += rows_;
}

void SourceWindow::stage(const Strip& strip, const Source::Samples& samples, int y, float* row,
                         float* spare) const {
  const int shift = layout_.shift_x;
  const int margin = reach_ == 0 ? 0 : widest_window;  // A whole vector keeps the row aligned.
  if (layout_.bytes == 0)
    return routines_->scale(row - Workspace::lead, {0, samples.offset}, strip.count + 2 * Workspace::lead);
  const View& view = samples.view;
  const int x = std::min(strip.x >> shift, view.width - 1);  // A histogram's tiles may overhang.
  const int count = (strip.count + shift) >> shift;
  const int begin = std::max(x - margin, 0);
  const int end = std::min(x + count + margin, view.width);
  float* own = shift == 0 ? row : spare;
  routines_->load(sample_address(view, begin, y), view.column_stride,
                  {layout_.bytes, 1, {samples.scale, samples.offset}}, end - begin, own + begin - x,
                  view.row_stride);
  for (int column = -reach_; column < begin - x; ++column) own[column] = own[begin - x];
  for (int column = end - x; column < count + reach_; ++column) own[column] = own[end - x - 1];
  if (shift != 0) routines_->zip(own - margin, own - margin, count + 2 * margin, row - 2 * margin);
}

void SourceWindow::move_to(const Strip& strip, const Source::Samples& samples, Workspace& workspace) const {
  Workspace::Staged& staged = workspace.staged[index_];
  const int centre = strip.y >> layout_.shift_y;
  const bool goes_on = staged.x == strip.x && staged.count == strip.count && staged.top <= centre - reach_;
  for (int y = centre - reach_; y <= centre + reach_; ++y) {
    float* row = workspace.window_row(first_row_ + (y & (rows_ - 1)));
    if (!goes_on || y >= staged.bottom) stage(strip, samples, y, row, workspace.spare(0));
    workspace.windows[index_].rows[widest_window + y - centre] = row;
  }
  staged = {strip.x, strip.count, centre - reach_, centre + reach_ + 1};
}

}  // namespace framefuse
