// A chain as the naive list of steps that ChainBuilder writes and the planner fuses.
#pragma once

#include "kernels/plan/accesses.hpp"

namespace framefuse {

struct SeparableStep {
  std::string label;
  std::array<Core, 2> cores;  ///< For luma and alpha, and for subsampled chroma.
  std::array<std::optional<Resampling>, 2> seconds{};
};

struct HistogramStep {
  std::string label;
  Histogram histogram;
  std::optional<Op> key;  ///< Puts what is counted into channel 0; the picture itself does not change.
  std::optional<Size> tile;
};

/// Writes the picture so far as float planes, and goes on from them.
struct SnapshotStep {
  int storage = -1;  ///< With none: scratch, which the next operation, a kernel, takes as its input.
  ChannelSet channels = all_channels;
  Shifts shifts{};
};

/// Keeps the picture so far readable, as the held picture of this number.
struct HoldStep {
  int number = 0;
};

/// Starts a picture of another size. The steps after it give every channel.
struct BlankStep {
  Size size;
};

struct ReframeStep {
  Reframing reframing;
};

using Step = std::variant<Op, SeparableStep, HistogramStep, SnapshotStep, HoldStep, BlankStep, ReframeStep>;

struct Steps {
  std::vector<Step> steps;
  std::vector<Storage> storages;
  Shifts working;  ///< The subsampling of held pictures and separable steps, which are then YUV.
  int holds = 0;
};

Steps lower_chain(std::span<const FilterSpec> filters, const PlanRequest& request);

}  // namespace framefuse
