#pragma once

#include <memory>
#include <vector>

#include "kernels/cpu/routines.hpp"

namespace framefuse {

/// One thread's rows. They are few and short enough to stay in its cache.
class alignas(64) Workspace {
 public:
  /// Room before a row for the edge that a convolution or a window repeats.
  static constexpr int lead = 2 * widest_window;

  struct Needs {
    int row_length = 0;
    int ring_floats = 0;
    int windows = 0;
    int window_rows = 0;
    int taps = 0;
    int counts = 0;

    void include(const Needs& other);
  };

  /// Which rows of a source a window's rows hold.
  struct Staged {
    int x = 0;
    int count = 0;
    int top = 0;
    int bottom = 0;
  };

  explicit Workspace(const Needs& needs);

  /// The distance between rows of `length` that keeps them aligned, and apart in the cache's sets.
  static int pitch_for(int length) { return ((lead + length + row_padding + 15) / 16 | 1) * 16; }

  /// Twice `row_group` sets of a row for each channel.
  [[nodiscard]] float* channel(int set, int channel) const { return row(sets * channel + set); }
  [[nodiscard]] float* spare(int index) const { return row(4 * sets + index); }
  [[nodiscard]] const float* zeros() const { return row(fixed_rows - 1); }
  [[nodiscard]] float* window_row(int index) const { return row(fixed_rows + index); }
  [[nodiscard]] float* ring() const { return window_row(window_rows_); }

  std::vector<Window> windows;
  std::vector<Staged> staged;  ///< For each window.
  std::vector<const char*> tap_rows;
  std::vector<int> steps;
  std::vector<unsigned> counts;  ///< Zero between frames.

 private:
  static constexpr int sets = 2 * row_group;
  static constexpr int fixed_rows = 4 * sets + 6;

  [[nodiscard]] float* row(int index) const {
    return reinterpret_cast<float*>(memory_.get()) + lead + index * pitch_;
  }

  std::size_t pitch_;
  int window_rows_;
  std::shared_ptr<char> memory_;
};

}  // namespace framefuse
