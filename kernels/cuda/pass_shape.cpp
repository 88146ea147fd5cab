#include "kernels/cuda/pass_shape.hpp"

#include <algorithm>
#include <numeric>

#include "kernels/cuda/launch.hpp"
#include "kernels/plan/accesses.hpp"

namespace framefuse {
namespace {

template <class Kind>
bool has_core(const Sweep& sweep) {
  return std::holds_alternative<Kind>(sweep.core);
}

bool calls_a_kernel(const Sweep& sweep) {
  return std::ranges::any_of(sweep.before,
                             [](const Op& op) { return std::holds_alternative<KernelCall>(op.code); });
}

bool is_placeless(const Op& op) {
  const auto* arithmetic = std::get_if<Arithmetic>(&op.code);
  return is_matrix(op) || (arithmetic != nullptr && arithmetic->placeless);
}

bool is_byte(const Access& access) {
  return access.layout.bytes == 1 && access.layout.shift_x + access.layout.shift_y == 0;
}

/// As many as fill whole 16-byte words of the plane with the widest pixels. With pixels of three bytes that
/// would take too many registers, so their words are half as wide.
int columns_of_whole_words(const Sweep& sweep) {
  int widest = 1;
  const auto note = [&](const Access& access) {
    widest = std::max(widest, access.layout.step >> access.layout.shift_x);
  };
  std::ranges::for_each(sweep.loads, note);
  std::ranges::for_each(sweep.stores, note);
  for (const Op& op : sweep.before) {
    for (const SourceRef& source : op.sources) note(source.access);
  }
  return widest == 3 ? 8 : std::max(4, 16 / std::gcd(16, widest));
}

/// Many loads in flight hide their latency, but the code is repeated for each channel.
int patch_pixels_of_a_tile(const Sweep& sweep) {
  const int channels = size_of(sweep.core_channels);
  return channels == 1 ? 32 : channels == 2 ? 16 : 8;
}

PatchShape resampling_shape(const Sweep& sweep) {
  // Each channel of each column has four sums in registers.
  const bool narrow = size_of(sweep.core_channels) > 1 || columns_of_whole_words(sweep) == 4;
  return {narrow ? 4 : 8, calls_a_kernel(sweep) ? 1 : size_of(sweep.core_channels) > 2 ? 2 : 4};
}

}  // namespace

int block_threads(const Pass& pass) {
  if (std::ranges::any_of(pass.sweeps, has_core<Convolution>)) return tile_threads;
  if (std::ranges::any_of(pass.sweeps, has_core<Resampling>)) return 128;
  if (const auto* histogram = std::get_if<Histogram>(&pass.sweeps[0].core))
    return histogram->bins > max_shared_bins || counts_codes(pass.sweeps[0]) ? 1024 : 512;
  return 256;
}

PatchShape patch_shape(const Sweep& sweep) {
  if (has_core<Resampling>(sweep)) return resampling_shape(sweep);
  PatchShape shape{columns_of_whole_words(sweep), sweep.rows_per_step()};
  // A kernel's code is repeated for each pixel of a patch, and a wide patch would crowd a tile's banks.
  if (calls_a_kernel(sweep) || has_core<Convolution>(sweep)) shape.columns = std::min(shape.columns, 8);
  if (has_core<Convolution>(sweep) && !calls_a_kernel(sweep))
    shape.rows = patch_pixels_of_a_tile(sweep) / shape.columns;
  if (has_core<Histogram>(sweep)) shape.rows = counts_codes(sweep) ? 4 : 2;
  if (maps_bytes(sweep) && size_of(channels_of(sweep.stores)) == 1) shape = {shape.columns, 2, 16};
  for (const Op& op : sweep.before) {
    const auto* arithmetic = std::get_if<Arithmetic>(&op.code);
    if (arithmetic == nullptr || (op.sources.empty() && arithmetic->rows == 0)) continue;
    // Where reads of a source are single samples, neighbouring threads stay close. A tall patch shares reads.
    shape.columns = std::min(shape.columns, has_windows(sweep, op) && arithmetic->reach <= 1 ? 8 : 4);
    if (has_core<std::monostate>(sweep)) shape.rows = std::max(shape.rows, arithmetic->rows);
    if (arithmetic->slanted) shape.threads_across = 8;
  }
  // Down a turned picture lie the neighbours in memory.
  if (sweep.is_strided()) shape.threads_across = 2;
  return shape;
}

bool clamps_sites(const Sweep& sweep) {
  return has_core<Convolution>(sweep) || has_core<Resampling>(sweep) ||
         std::ranges::any_of(sweep.stores, [](const Access& store) {
           return store.layout.shift_x + store.layout.shift_y > 0;
         });
}

bool maps_bytes(const Sweep& sweep) {
  const auto follows_its_byte = [&](int channel) {
    return is_byte(sweep.loads[channel]) && slice(sweep.before, 1U << channel).needs == 1U << channel;
  };
  if (!std::ranges::all_of(sweep.before, is_placeless)) return false;
  for (int channel = 0; channel < 4; ++channel) {
    if (sweep.stores[channel].used() && !(is_byte(sweep.stores[channel]) && follows_its_byte(channel)))
      return false;
  }
  // A matrix alone is as quick as a table.
  return has_core<std::monostate>(sweep) && !std::ranges::all_of(sweep.before, is_matrix);
}

bool counts_codes(const Sweep& sweep) {
  const auto* histogram = std::get_if<Histogram>(&sweep.core);
  return histogram != nullptr && histogram->bins <= max_shared_bins &&
         channels_of(sweep.loads) == luma_channel && is_byte(sweep.loads[0]) &&
         std::ranges::all_of(sweep.before, is_placeless);
}

bool has_windows(const Sweep& sweep, const Op& op) {
  const auto* arithmetic = std::get_if<Arithmetic>(&op.code);
  if (arithmetic == nullptr || arithmetic->reach < 0) return false;
  // A tile starts at any column.
  const auto* histogram = std::get_if<Histogram>(&sweep.core);
  if (histogram != nullptr && histogram->tiles.width > 1) return false;
  // A window lies around the patch's own pixels, also where the edge should stand for them.
  const bool is_before = std::ranges::any_of(sweep.before, [&](const Op& other) { return &other == &op; });
  return arithmetic->reach == 0 || !is_before || !clamps_sites(sweep);
}

}  // namespace framefuse
