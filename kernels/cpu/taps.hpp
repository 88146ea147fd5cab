// The weights of separable filters, in the forms that the loops take.
#pragma once

#include "kernels/cpu/routines.hpp"
#include "kernels/plan/plan.hpp"

namespace framefuse {

/// The sums of rows that give each row of a result, a few at a time.
class RowTaps {
 public:
  struct Step {
    int first = 0;  ///< May lie outside the picture, whose edge is then repeated.
    int inputs = 0;
    std::size_t start = 0;  ///< Of its weights.
  };

  explicit RowTaps(const Resampling& resampling);
  /// `weights` run from the centre outwards.
  RowTaps(const std::vector<float>& weights, int rows);

  /// `row_group` where neighbouring results share enough of their inputs, or else 1.
  [[nodiscard]] int outputs() const { return outputs_; }
  [[nodiscard]] int most_inputs() const { return most_inputs_; }
  /// The one that gives row `y`, or else the last.
  [[nodiscard]] const Step& step(int y) const {
    return steps_[std::min<std::size_t>(y / outputs_, steps_.size() - 1)];
  }
  [[nodiscard]] const float* weights(const Step& step) const { return &weights_[step.start]; }

 private:
  int outputs_ = 1;
  int most_inputs_ = 0;
  std::vector<Step> steps_;
  std::vector<float> weights_;
};

/// A resampling along rows.
class ColumnTaps {
 public:
  ColumnTaps(const Resampling& resampling, const Routines& routines);

  /// The inputs from the first up to the second give the outputs from `x`, a multiple of `widest_step`, on.
  [[nodiscard]] std::array<int, 2> inputs(int x, int count) const;
  /// For the outputs from `x` on, of rows that start with input `origin`.
  [[nodiscard]] Blocks blocks(int x, int origin) const;

 private:
  int lanes_;
  int span_ = 0;
  int run_ = 0;
  std::vector<int> firsts_;
  std::vector<int> ends_;
  std::vector<int> picks_;
  std::vector<float> weights_;
};

}  // namespace framefuse
