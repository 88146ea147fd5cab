#pragma once

#include <algorithm>
#include <map>

#include "kernels/backend.hpp"
#include "kernels/cpu/kernel_library.hpp"
#include "kernels/cpu/workspace.hpp"

namespace framefuse {

using KernelLibraries = std::map<const UserKernel*, std::shared_ptr<KernelLibrary>>;

/// What runners are made for. All of it outlives them.
struct RunnerSetting {
  const Plan& plan;
  const Routines& routines;
  const KernelLibraries& libraries;
  int threads = 1;
};

/// Runs a sweep, or a part of one, as jobs that may run at once.
class SweepRunner {
 public:
  virtual ~SweepRunner() = default;

  [[nodiscard]] const Workspace::Needs& needs() const { return needs_; }
  /// They go from the top of the picture to its bottom.
  [[nodiscard]] virtual int jobs() const = 0;

  /// For each frame: `bind`, every job, then `finish`.
  virtual void bind(const Bindings& bindings, Workspace& workspace) = 0;
  virtual void run(int job, Workspace& workspace) const = 0;
  virtual void finish(std::span<Workspace> /*workspaces*/) const {}

 protected:
  Workspace::Needs needs_;
};

using SweepRunners = std::vector<std::unique_ptr<SweepRunner>>;

/// For `area` of a sweep with no core or with a histogram.
std::unique_ptr<SweepRunner> make_pixel_runner(const Sweep& sweep, Rectangle area,
                                               const RunnerSetting& setting);

/// For a sweep with a convolution or with resamplings.
std::unique_ptr<SweepRunner> make_separable_runner(const Sweep& sweep, const RunnerSetting& setting);

/// For a sweep with no core in which each 8-bit sample follows from one other, so that it needs no floats but
/// under an overlay. Empty for any other.
SweepRunners make_byte_runners(const Sweep& sweep, const RunnerSetting& setting);

/// An area cut into jobs: a few for each thread, so that a late one holds up little.
class Tiling {
 public:
  Tiling() = default;
  /// Tiles are at most `widest`, a multiple of `widest_step`. Their height is a multiple of `row_multiple`.
  /// `work` is that of one sample, where an ordinary one is 1.
  Tiling(Rectangle area, int widest, int row_multiple, int least_rows, int threads, double work = 1);

  [[nodiscard]] int count() const { return across_ * divide_up(area_.size.height, tile_.height); }
  [[nodiscard]] int across() const { return across_; }
  [[nodiscard]] Rectangle tile(int index) const;

 private:
  Rectangle area_;
  Size tile_{1, 1};
  int across_ = 0;
};

/// The width of the fewest equal parts of `width` that are at most `widest`, as a multiple of `widest_step`.
constexpr int even_width(int width, int widest) {
  return divide_up(divide_up(width, divide_up(width, widest)), widest_step) * widest_step;
}

/// Rows past an edge repeat it.
inline char* sample_address(const View& view, int x, int y) {
  return view.data + x * view.column_stride + std::clamp(y, 0, view.height - 1) * view.row_stride;
}

}  // namespace framefuse
