#include "kernels/cuda/bands.hpp"

#include <map>
#include <numeric>

namespace framefuse {
namespace {

Resampling resampling_along(const Sweep& sweep, bool vertical) {
  if (const auto& first = std::get<Resampling>(sweep.core); first.vertical == vertical) return first;
  if (sweep.second) return *sweep.second;
  const int size = vertical ? sweep.size.height : sweep.size.width;
  Resampling copy{vertical, 1, std::vector<int>(size), std::vector<float>(size, 1)};
  std::iota(copy.first.begin(), copy.first.end(), 0);
  return copy;
}

}  // namespace

BandTables make_bands(const Sweep& sweep, bool vertical, int taps_at_once) {
  const Resampling resampling = resampling_along(sweep, vertical);
  const std::vector<int>& first = resampling.first;
  const std::size_t outputs = first.size();
  const auto end_of = [&](std::size_t start) { return std::min(start + band_outputs, outputs); };
  int length = 0;
  for (std::size_t start = 0; start < outputs; start += band_outputs)
    length = std::max(length, first[end_of(start) - 1] + resampling.taps - first[start]);
  length = divide_up(length, taps_at_once) * taps_at_once;

  BandTables tables;
  std::map<std::vector<float>, int> kinds;
  for (std::size_t start = 0; start < outputs; start += band_outputs) {
    std::vector<float> band(static_cast<std::size_t>(length) * band_outputs);
    for (std::size_t output = start; output < end_of(start); ++output) {
      for (std::size_t tap = 0; tap < static_cast<std::size_t>(resampling.taps); ++tap) {
        band[(first[output] - first[start] + tap) * band_outputs + output - start] =
            resampling.weights[tap * outputs + output];
      }
    }
    tables.groups.push_back({first[start], kinds.try_emplace(std::move(band), kinds.size()).first->second});
  }
  tables.weights.resize(kinds.size() * length * band_outputs);
  for (const auto& [band, kind] : kinds) {
    for (std::size_t i = 0; i < band.size(); ++i)
      tables.weights[(i / band_outputs * kinds.size() + kind) * band_outputs + i % band_outputs] = band[i];
  }
  tables.bands = {
      .kinds = static_cast<int>(kinds.size()), .length = length, .inputs = first.back() + resampling.taps};
  return tables;
}

int groups_per_warp(const BandTables& across, int columns) {
  const auto chunks_for = [&](std::size_t count) {
    int widest = 0;
    for (std::size_t begin = 0; begin < across.groups.size(); begin += count) {
      const int last = across.groups[std::min(begin + count, across.groups.size()) - 1].first;
      widest = std::max(widest, last + across.bands.length - across.groups[begin].first / columns * columns);
    }
    return divide_up(widest, 32 * columns);
  };
  // As many as fit the chunks that one group needs.
  const int chunks = chunks_for(1);
  int count = chunks == 1 ? 128 : 32;
  while (chunks_for(count) > chunks) count -= count > 32 ? 16 : 1;
  return count;
}

}  // namespace framefuse
