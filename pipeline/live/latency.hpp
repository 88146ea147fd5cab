#pragma once

#include <array>
#include <mutex>

#include "framefuse/job.hpp"

namespace framefuse {

/// Percentiles of any number of latencies in fixed memory, rounded up by at most 1%. Safe on any thread.
class LatencyLog {
 public:
  enum class Span { recent, whole_run };

  void add(double seconds);
  /// Zeros where nothing was added.
  [[nodiscard]] Latency percentiles(Span span) const;

 private:
  /// From a microsecond to some minutes.
  using Histogram = std::array<std::int64_t, 2000>;

  mutable std::mutex mutex_;
  Histogram whole_run_{};
  Histogram recent_{};
  std::array<int, 300> recent_bins_{};
  std::size_t count_ = 0;
};

}  // namespace framefuse
