#include "pipeline/live/latency.hpp"

#include <algorithm>
#include <cmath>

namespace framefuse {
namespace {

constexpr double shortest = 1e-6;
constexpr double bin_ratio = 1.01;

}  // namespace

void LatencyLog::add(double seconds) {
  const double steps = std::ceil(std::log(std::max(seconds / shortest, 1.0)) / std::log(bin_ratio));
  const int bin = static_cast<int>(std::min<double>(steps, whole_run_.size() - 1));
  const std::lock_guard lock(mutex_);
  int& oldest = recent_bins_[count_ % recent_bins_.size()];
  if (count_++ >= recent_bins_.size()) --recent_[oldest];
  oldest = bin;
  ++recent_[bin];
  ++whole_run_[bin];
}

Latency LatencyLog::percentiles(Span span) const {
  const std::lock_guard lock(mutex_);
  if (count_ == 0) return {};
  const Histogram& histogram = span == Span::recent ? recent_ : whole_run_;
  const auto count =
      static_cast<std::int64_t>(span == Span::recent ? std::min(count_, recent_bins_.size()) : count_);
  const auto percentile = [&](int percent) {
    int bin = 0;
    for (std::int64_t seen = histogram[0]; 100 * seen < percent * count;) seen += histogram[++bin];
    return shortest * std::pow(bin_ratio, bin);
  };
  return {percentile(50), percentile(99)};
}

}  // namespace framefuse
