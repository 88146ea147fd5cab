#pragma once

#include <span>

#include "framefuse/image.hpp"
#include "kernels/filter.hpp"
#include "kernels/orientation.hpp"
#include "kernels/plan/op.hpp"

namespace framefuse {

enum class Field { both, top, bottom };

/// The pictures that a chain is planned for.
struct PlanRequest {
  ImageType input;   ///< As stored.
  ImageType output;  ///< With the size that the filters give.
  Orientation orientation{};
  bool in_place = false;  ///< The output may be the input; their types are then equal.
  Signal signal{};
  Field field = Field::both;
  bool resamples_both_axes = false;  ///< The back end can, in one sweep.

  [[nodiscard]] int row_step() const { return field == Field::both ? 1 : 2; }
  [[nodiscard]] int first_row() const { return field == Field::bottom ? 1 : 0; }
  /// How many of a plane's `rows` belong to the field.
  [[nodiscard]] int field_rows(int rows) const { return (rows - first_row() + row_step() - 1) / row_step(); }
  /// Of the pictures that reach the first filter.
  [[nodiscard]] PictureFacts input_facts() const {
    return {orientation.transpose ? input.height : input.width,
            orientation.transpose ? input.width : input.height, signal};
  }
};

/// Footage, filtered into a storage with no gaps: as packed bytes, or as R G B A float planes.
struct Feed {
  std::shared_ptr<Footage> footage;
  std::vector<FilterSpec> filters;
  ImageType type;
};

/// Memory of the back end that a plan needs. It starts as `contents`, or else as zeros.
struct Storage {
  std::string key;  ///< A chain that replaces another takes over its storages of the same key and size.
  std::size_t bytes = 0;
  int frames = 1;  ///< A history has room for more than this frame's bytes.
  std::shared_ptr<const std::vector<float>> contents{};
  std::optional<Feed> feed{};
};

using Accesses = std::array<Access, 4>;

/// A symmetric filter in both directions, edges repeated. Weights run from the centre outwards, as far
/// as `max_convolution_radius`.
struct Convolution {
  std::vector<float> horizontal;
  std::vector<float> vertical;
};

/// Along one axis, output i is the sum over t of weights[t * outputs + i] * input[first[i] + t].
/// `first` never decreases, and every tap is inside the input.
struct Resampling {
  bool vertical = false;
  int taps = 0;
  std::vector<int> first;
  std::vector<float> weights;
};

/// The CPU's team for a histogram's reduction: one member, which takes every bin.
struct SoloTeam {
  template <class Number>
  struct Sums {
    Number before;  ///< Over the members with a lower index.
    Number total;
  };
  static constexpr int index = 0;
  static constexpr int size = 1;

  template <class Number>
  static Sums<Number> sum(Number value) {
    return {0, value};
  }
};

/// Counts channel 0 into `bins` steps from 0 to 1, then turns the counts into a table. With several
/// `tiles`, each of the sweep's size, it does so for each, and the sweep has no loads.
struct Histogram {
  std::string name;  ///< The reduction's struct, such as "equalize::Curve".
  void (*reduce)(SoloTeam& team, const unsigned* counts, int bins, float* table,
                 const float* values) = nullptr;
  std::vector<float> values;
  int bins = 0;
  Size tiles{1, 1};
  int table = -1;  ///< A storage of bins + 1 floats for each tile, kept from frame to frame.
};

using Core = std::variant<std::monostate, Convolution, Resampling, Histogram>;

/// One walk over a grid: load, `before`, core, `after`, store. Only a sweep without a separable core has
/// subsampled accesses, and only one with such a core has operations `after`.
struct Sweep {
  Size size;  ///< Of the grid that is stored or counted.
  Lattice lattice;
  Accesses loads;
  std::vector<Op> before;
  Core core;
  std::optional<Resampling> second;  ///< Follows a resampling, along the other axis, if the request allows.
  std::string core_label;
  ChannelSet core_channels = 0;
  std::vector<Op> after;
  Accesses stores;

  /// 2 where an access covers two rows with one.
  [[nodiscard]] int rows_per_step() const;
  [[nodiscard]] bool is_strided() const;
};

/// One or two sweeps that do not depend on each other: one launch on the GPU.
struct Pass {
  std::vector<Sweep> sweeps;
};

struct Plan {
  PlanRequest request;
  std::vector<Storage> storages;
  std::vector<Pass> passes;
};

/// Throws Error where the request's sizes are out of range or do not match.
Plan make_plan(std::span<const FilterSpec> filters, const PlanRequest& request);

/// The users' kernels that `passes` call, each once.
std::vector<const UserKernel*> kernels_of(std::span<const Pass> passes);

/// A line for each sweep.
std::string to_string(const Plan& plan);

}  // namespace framefuse
