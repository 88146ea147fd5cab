#include "kernels/cpu/sweep_runner.hpp"

namespace framefuse {

Tiling::Tiling(Rectangle area, int widest, int row_multiple, int least_rows, int threads, double work)
    : area_(area) {
  constexpr int jobs_per_thread = 3;
  constexpr int least_samples = 16384;  // Less work than this is not worth another thread.
  tile_.width = even_width(area.size.width, widest);
  across_ = divide_up(area.size.width, tile_.width);
  const int bands = threads == 1 ? 1 : divide_up(jobs_per_thread * threads, across_);
  const int rows = std::max(
      {least_rows, static_cast<int>(least_samples / work / tile_.width), divide_up(area.size.height, bands)});
  tile_.height = divide_up(rows, row_multiple) * row_multiple;
}

Rectangle Tiling::tile(int index) const {
  const int x = index % across_ * tile_.width;
  const int y = index / across_ * tile_.height;
  return {area_.x + x,
          area_.y + y,
          {std::min(tile_.width, area_.size.width - x), std::min(tile_.height, area_.size.height - y)}};
}

}  // namespace framefuse
