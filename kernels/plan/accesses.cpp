#include "kernels/plan/accesses.hpp"

#include <algorithm>

#include "kernels/plan/colour.hpp"

namespace framefuse {
namespace {

Accesses accesses_of(const PixelFormat& format, int storage) {
  Accesses accesses;
  for (int channel = 0; channel < 4; ++channel) {
    const Component& component = format.components[channel];
    if (component.plane < 0) continue;
    const bool chroma = contains(chroma_channels, channel);
    accesses[channel].storage = storage;
    accesses[channel].layout = {format.sample_bytes(),
                                component.plane,
                                component.offset,
                                component.step,
                                format.is_float() ? 1 : largest_code(format),
                                format.shift,
                                chroma ? format.chroma_shift_x : 0,
                                chroma ? format.chroma_shift_y : 0};
  }
  return accesses;
}

}  // namespace

Shifts input_shifts(const PlanRequest& request) {
  const PixelFormat& format = *request.input.format;
  return request.orientation.transpose ? Shifts{format.chroma_shift_y, format.chroma_shift_x}
                                       : Shifts{format.chroma_shift_x, format.chroma_shift_y};
}

std::array<float, 2> chroma_phase(const PlanRequest& request) {
  // In the order of ChromaPosition.
  static constexpr std::array<std::array<float, 2>, 6> phases{
      {{0, 0.5}, {0.5, 0.5}, {0, 0}, {0.5, 0}, {0, 1}, {0.5, 1}}};
  auto [x, y] = phases.at(static_cast<std::size_t>(request.input.colour.chroma_position));
  if (request.orientation.flip_x) x = 1 - x;
  if (request.orientation.flip_y) y = 1 - y;
  if (request.orientation.transpose) std::swap(x, y);
  return {x, (y + static_cast<float>(request.first_row())) / static_cast<float>(request.row_step())};
}

Lattice lattice_of(const PlanRequest& request, Shifts shifts) {
  const auto [x, y] = chroma_phase(request);
  const auto row_step = static_cast<float>(request.row_step());
  return {0.5F + x * shifts.x, 0.5F + request.first_row() + row_step * y * shifts.y, 1.0F + shifts.x,
          row_step * (1 + shifts.y)};
}

Accesses input_accesses(const PlanRequest& request) {
  Accesses accesses = accesses_of(*request.input.format, Access::input);
  turn(accesses, request.orientation);
  smooth_towards(*request.output.format, accesses);
  return accesses;
}

Accesses output_accesses(const PlanRequest& request) {
  return accesses_of(*request.output.format, Access::output);
}

void turn(Accesses& accesses, Orientation orientation) {
  const bool paired = packs_chroma_with_luma(accesses) && shifts_of(accesses).any();
  for (Access& access : accesses) {
    Layout& layout = access.layout;
    if (!access.used()) continue;
    if (orientation.transpose) std::swap(layout.shift_x, layout.shift_y);
    layout.strided |= orientation.transpose || (orientation.flip_x && paired);
    layout.mirrored = !layout.strided && layout.mirrored != orientation.flip_x;
  }
}

void smooth_towards(const PixelFormat& output, Accesses& accesses) {
  for (Access& access : accesses) {
    Layout& layout = access.layout;
    layout.smooth_x = output.model != ColourModel::gray && layout.shift_x > output.chroma_shift_x;
    layout.smooth_y = output.model != ColourModel::gray && layout.shift_y > output.chroma_shift_y;
  }
}

std::size_t lay_out_floats(Accesses& planes, int storage, ChannelSet channels, Shifts shifts,
                           const std::array<Size, 2>& sizes) {
  std::size_t end = 0;
  for (int channel = 0; channel < 4; ++channel) {
    if (!contains(channels, channel)) continue;
    const Shifts own = contains(chroma_channels, channel) ? shifts : Shifts();
    const Size size = sizes[own.any() ? 1 : 0];
    planes[channel] = {{4, channel, 0, 4, 1, 0, own.x, own.y}, storage, end, float_pitch(size.width), size};
    end += sizeof(float) * planes[channel].pitch * size.height;
  }
  return end;
}

ChannelSet channels_of(const Accesses& accesses) {
  ChannelSet channels = 0;
  for (int channel = 0; channel < 4; ++channel) channels |= accesses[channel].used() ? 1U << channel : 0;
  return channels;
}

Shifts shifts_of(const Accesses& accesses) {
  const Layout& chroma = accesses[accesses[1].used() ? 1 : 2].layout;
  return {chroma.shift_x, chroma.shift_y};
}

bool is_strided(const Accesses& accesses) {
  return std::ranges::any_of(accesses, [](const Access& access) { return access.layout.strided; });
}

bool packs_chroma_with_luma(const Accesses& accesses) {
  return accesses[0].used() && accesses[1].used() && accesses[0].layout.plane == accesses[1].layout.plane;
}

Accesses select(const Accesses& accesses, ChannelSet channels, bool on_chroma_grid) {
  Accesses selected;
  for (int channel = 0; channel < 4; ++channel) {
    if (!contains(channels, channel)) continue;
    selected[channel] = accesses[channel];
    Layout& layout = selected[channel].layout;
    if (!on_chroma_grid) continue;
    layout.shift_x = layout.shift_y = 0;
    layout.smooth_x = layout.smooth_y = false;
  }
  return selected;
}

bool has_shifts(const Accesses& accesses, ChannelSet channels, Shifts shifts) {
  for (const int channel : {1, 2}) {
    const Layout& layout = accesses[channel].layout;
    if (contains(channels, channel) && Shifts{layout.shift_x, layout.shift_y} != shifts) return false;
  }
  return true;
}

}  // namespace framefuse
