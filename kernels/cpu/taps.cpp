#include "kernels/cpu/taps.hpp"

#include <algorithm>
#include <numeric>

namespace framefuse {
namespace {

int outputs_of(const Resampling& resampling) { return static_cast<int>(resampling.first.size()); }

/// Zero outside the output's taps.
float weight_of(const Resampling& resampling, int output, int input) {
  const int tap = input - resampling.first[output];
  return tap < 0 || tap >= resampling.taps ? 0
                                           : resampling.weights[1UL * tap * outputs_of(resampling) + output];
}

/// With as few taps as its weights allow.
Resampling trimmed(const Resampling& given) {
  const int outputs = outputs_of(given);
  Resampling result{given.vertical, 1, given.first, {}};
  int latest = given.first.back() + given.taps;
  for (int output = outputs - 1; output >= 0; --output) {
    int& first = result.first[output];
    int end = first + given.taps;
    while (end > first + 1 && weight_of(given, output, end - 1) == 0) --end;
    while (first + 1 < end && first < latest && weight_of(given, output, first) == 0) ++first;
    latest = first;
    result.taps = std::max(result.taps, end - first);
  }
  for (int& first : result.first) first = std::min(first, given.first.back() + given.taps - result.taps);
  for (int tap = 0; tap < result.taps; ++tap) {
    for (int output = 0; output < outputs; ++output)
      result.weights.push_back(weight_of(given, output, result.first[output] + tap));
  }
  return result;
}

Resampling as_resampling(const std::vector<float>& weights, int size) {
  const int radius = static_cast<int>(weights.size()) - 1;
  Resampling result{true, 2 * radius + 1, std::vector<int>(size), {}};
  std::iota(result.first.begin(), result.first.end(), -radius);
  for (int tap = -radius; tap <= radius; ++tap)
    result.weights.insert(result.weights.end(), size, weights[std::abs(tap)]);
  return result;
}

}  // namespace

RowTaps::RowTaps(const std::vector<float>& weights, int rows) : RowTaps(as_resampling(weights, rows)) {}

RowTaps::RowTaps(const Resampling& resampling) {
  const Resampling taps = trimmed(resampling);
  const int rows = outputs_of(taps);
  const double advance = static_cast<double>(taps.first.back() - taps.first.front()) / rows;
  if ((row_group - 1) * advance < taps.taps) outputs_ = row_group;
  for (int y = 0; y < rows; y += outputs_) {
    const int first = taps.first[y];
    const int end = taps.first[std::min(y + outputs_, rows) - 1] + taps.taps;
    steps_.push_back({first, end - first, weights_.size()});
    most_inputs_ = std::max(most_inputs_, end - first);
    for (int input = first; input < end; ++input) {
      for (int row = y; row < y + outputs_; ++row)
        weights_.push_back(row < rows ? weight_of(taps, row, input) : 0);
    }
  }
}

ColumnTaps::ColumnTaps(const Resampling& resampling, const Routines& routines) : lanes_(routines.lanes) {
  const Resampling taps = trimmed(resampling);
  const int outputs = outputs_of(taps);
  int spread = 0;
  for (int x = 0; x < outputs; x += lanes_)
    spread = std::max(spread, taps.first[std::min(x + lanes_, outputs) - 1] - taps.first[x]);
  // A pick and a product cost as much as two plain steps.
  const bool picks = routines.picks_from_pairs && spread < 2 * lanes_ && taps.taps < spread;
  span_ = picks ? taps.taps : spread + taps.taps;
  run_ = 2 * lanes_ - spread;
  const int inputs = taps.first.back() + taps.taps;
  for (int x = 0; x < outputs; x += lanes_) {
    const int first = firsts_.emplace_back(std::min(taps.first[x], inputs - span_));
    ends_.push_back(picks ? taps.first[std::min(x + lanes_, outputs) - 1] + span_ : first + span_);
    for (int output = x; picks && output < x + lanes_; ++output)
      picks_.push_back(output < outputs ? taps.first[output] - first : 0);
    for (int step = 0; step < span_; ++step) {
      for (int output = x; output < x + lanes_; ++output)
        weights_.push_back(
            output < outputs ? weight_of(taps, output, first + step + (picks ? picks_[output] : 0)) : 0);
    }
  }
}

std::array<int, 2> ColumnTaps::inputs(int x, int count) const {
  return {firsts_[x / lanes_], ends_[(x + count - 1) / lanes_]};
}

Blocks ColumnTaps::blocks(int x, int origin) const {
  return {&firsts_[x / lanes_],
          &weights_[1UL * x * span_],
          span_,
          picks_.empty() ? nullptr : &picks_[x],
          run_,
          origin};
}

}  // namespace framefuse
