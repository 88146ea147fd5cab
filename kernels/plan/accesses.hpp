// The planner's questions about where channels lie and how they are subsampled.
#pragma once

#include "kernels/plan/plan.hpp"

namespace framefuse {

/// Chroma subsampling: 1 on an axis where it is halved.
struct Shifts {
  int x = 0;
  int y = 0;

  [[nodiscard]] bool any() const { return x + y > 0; }
  bool operator==(const Shifts&) const = default;
};

/// Of the input once it is upright.
Shifts input_shifts(const PlanRequest& request);

/// The distance of the input's first chroma sample from its first luma sample, across and down: upright,
/// and in rows of the field.
std::array<float, 2> chroma_phase(const PlanRequest& request);

/// Of a grid that is subsampled by `shifts`.
Lattice lattice_of(const PlanRequest& request, Shifts shifts);

Accesses input_accesses(const PlanRequest& request);
Accesses output_accesses(const PlanRequest& request);

/// Notes in the layouts that their views are turned by `orientation`.
void turn(Accesses& accesses, Orientation orientation);

/// Lets loads interpolate chroma on each axis where `output` has it finer. Chroma that is averaged again
/// is only repeated, so that it comes back unchanged.
void smooth_towards(const PixelFormat& output, Accesses& accesses);

/// Float planes for `channels` one after the other in `storage`; `sizes` are those of luma and of chroma
/// that is subsampled. Returns the bytes that they take.
std::size_t lay_out_floats(Accesses& planes, int storage, ChannelSet channels, Shifts shifts,
                           const std::array<Size, 2>& sizes);

/// The pitch, in floats, that keeps a float plane's rows aligned.
constexpr int float_pitch(int width) { return divide_up(width, 16) * 16; }

ChannelSet channels_of(const Accesses& accesses);
/// Of the chroma among `accesses`.
Shifts shifts_of(const Accesses& accesses);
bool is_strided(const Accesses& accesses);
bool packs_chroma_with_luma(const Accesses& accesses);

/// The accesses of `channels`; on the chroma grid they are no longer subsampled.
Accesses select(const Accesses& accesses, ChannelSet channels, bool on_chroma_grid);

/// Whether the chroma among `channels` is subsampled by `shifts`.
bool has_shifts(const Accesses& accesses, ChannelSet channels, Shifts shifts);

}  // namespace framefuse
