#pragma once

#include <functional>

#include "kernels/plan/plan.hpp"

namespace framefuse {

/// The samples of luma or of chroma that a spatial filter works on.
struct Grid {
  Size size;
  int spacing_x = 1;  ///< Pixels of the picture from one sample to the next.
  int spacing_y = 1;
};

struct SeparableStep {
  std::string label;
  std::array<Core, 2> cores;  ///< For luma and alpha, and for subsampled chroma.
};

struct HistogramStep {
  std::string label;
  Histogram histogram;
};

/// Writes the picture so far as RGBA floats, for a kernel that reads other pixels than its own.
struct SnapshotStep {
  PictureRef picture;  ///< With no storage: scratch, which the next operation takes as its input.
};

using Step = std::variant<Op, SeparableStep, HistogramStep, SnapshotStep>;

/// Takes what filters ask for, in order, as a naive list of steps. The planner fuses them.
class ChainBuilder {
 public:
  explicit ChainBuilder(const PlanRequest& request);

  [[nodiscard]] const ImageType& input() const { return request_.input; }
  [[nodiscard]] const ImageType& output() const { return request_.output; }
  /// False where the picture is known to be opaque, or its alpha is not stored.
  [[nodiscard]] bool alpha_matters() const { return !opaque_ && output().format->has_alpha(); }
  /// Whether no pixel can have colour yet.
  [[nodiscard]] bool is_gray() const { return gray_; }

  /// These make the channels Y U V or R G B. YUV has the input's matrix, or BT.601 for other inputs.
  void use_yuv();
  void use_rgb();

  void transform(const Matrix& matrix);

  template <class Function>
  void apply(std::vector<float> values, int table = -1) {
    steps_.emplace_back(
        Op{label_, Function::reads, Function::writes, Arithmetic{Function::name}, std::move(values), table});
  }

  /// Counts luma and reduces the counts to a table, for `apply`.
  template <class Reduction>
  int histogram(int bins, std::vector<float> values) {
    return add_histogram({Reduction::name, &Reduction::template reduce<SoloTeam>, std::move(values), bins});
  }

  /// Filters every channel alike. `cores` is asked for each grid, gives equally many for each, and ends
  /// at the grid's size.
  void separable(const std::function<std::vector<Core>(const Grid&)>& cores);

  void call_kernel(const FilterSpec& filter, std::vector<float> values);

  struct Result {
    std::vector<Step> steps;
    std::vector<Storage> storages;
    int chroma_shift_x = 0;  ///< The subsampling that separable steps work at.
    int chroma_shift_y = 0;
  };
  static Result lower(std::span<const FilterSpec> filters, const PlanRequest& request);

 private:
  int add_histogram(Histogram histogram);
  int add_storage(Storage storage);
  void convert_to_output();

  PlanRequest request_;
  std::vector<Step> steps_;
  std::vector<Storage> storages_;
  std::string label_;
  ColourMatrix matrix_;
  bool is_rgb_;
  bool opaque_;
  bool gray_;
  int chroma_shift_x_ = 0;
  int chroma_shift_y_ = 0;
};

/// The pitch, in floats, that keeps a float plane's rows aligned.
inline int float_pitch(int width) { return (width + 15) / 16 * 16; }

/// The subsampling of the input's chroma once it is upright.
std::array<int, 2> upright_chroma_shifts(const PlanRequest& request);

}  // namespace framefuse
