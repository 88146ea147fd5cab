#pragma once

#include "kernels/cpu/strip_ops.hpp"

namespace framefuse {

/// One thread's float rows. They are few and short enough to stay in its cache.
class Workspace {
 public:
  struct Needs {
    int row_length = 0;
    int ring_rows = 0;
    int ring_length = 0;
    int counts = 0;

    void include(const Needs& other);
  };

  explicit Workspace(const Needs& needs);

  /// Two sets of a row for each channel.
  [[nodiscard]] float* channel(int set, int channel) const { return row(4 * set + channel); }
  [[nodiscard]] float* spare(int index) const { return row(8 + index); }
  [[nodiscard]] const float* zeros() const { return row(fixed_rows - 1); }
  [[nodiscard]] float* ring(int index) const { return row(fixed_rows) + index * ring_pitch_; }

  std::vector<const float*> tap_rows;
  std::vector<float> tap_weights;
  std::vector<int> steps;
  std::vector<unsigned> counts;  ///< Zero between frames.

 private:
  static constexpr int fixed_rows = 14;
  /// Room before a row for the edge that a convolution repeats.
  static constexpr int lead = 2 * max_convolution_radius;

  [[nodiscard]] float* row(int index) const {
    return reinterpret_cast<float*>(memory_.get()) + lead + index * pitch_;
  }

  std::size_t pitch_;
  std::size_t ring_pitch_;
  std::shared_ptr<char> memory_;
};

/// Runs one sweep as jobs that may run at once, each a block of rows and columns.
class SweepRunner {
 public:
  SweepRunner(const Sweep& sweep, const Routines& routines, const KernelLibraries& libraries, int threads);

  [[nodiscard]] Workspace::Needs needs() const;
  [[nodiscard]] int jobs() const { return tiles_ > 0 ? tiles_ : bands_ * column_jobs_; }

  /// For each frame: `bind`, every job, then `finish`.
  void bind(const Bindings& bindings);
  void run(int job, Workspace& workspace) const;
  void finish(std::span<Workspace> workspaces) const;

 private:
  struct Columns {
    int x = 0;
    int count = 0;
  };

  void make_bands(const Resampling& resampling);
  [[nodiscard]] Strip strip(Workspace& workspace, int set, Columns columns, int y) const;
  void load_channel(int channel, const Strip& strip, Workspace& workspace) const;
  Strip load(Workspace& workspace, int set, Columns columns, int y) const;
  void store(const Strip& upper, const Strip& lower, Workspace& workspace) const;
  void count(const Strip& strip, Workspace& workspace) const;
  void reduce(int tile, std::span<Workspace> workspaces) const;
  void run_rows(Rectangle part, Workspace& workspace) const;
  void run_per_pixel(Columns columns, int y, Workspace& workspace) const;
  void filter_across(Columns columns, int y, int slot, Workspace& workspace) const;
  void run_separable(Columns columns, int top, int bottom, Workspace& workspace) const;

  const Sweep* sweep_;
  const Routines* routines_;
  const Convolution* convolution_;
  const Resampling* resampling_;
  const Histogram* histogram_;
  StripOps before_;
  StripOps after_;

  int rows_per_step_;
  int strip_width_ = 512;
  int band_rows_ = 0;
  int bands_ = 0;
  int column_jobs_ = 1;
  int tiles_ = 0;  ///< Of a histogram that has several; each is a job.

  std::vector<float> across_;  ///< A convolution's weights from end to end.
  std::vector<float> down_;
  int ring_rows_ = 0;
  // A horizontal resampling, in the form that Routines::banded_sum takes.
  std::vector<int> band_firsts_;
  std::vector<float> band_weights_;
  int band_span_ = 0;

  const Bindings* bindings_ = nullptr;
  std::array<View, 4> loads_;
  std::array<View, 4> stores_;
};

}  // namespace framefuse
