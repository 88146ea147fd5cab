#pragma once

// How a batch's jobs share the machine.

#include <condition_variable>
#include <mutex>
#include <stop_token>

#include "config/job_settings.hpp"

namespace framefuse {

/// A job is most efficient on one core, so there is a job for each core, and one gets more only where it is
/// more than a core's share of the bytes that are unfinished.
struct Shares {
  Shares(const PipelineSettings& settings, int machine_cores, std::size_t files);
  [[nodiscard]] int cores_for(std::uintmax_t bytes, std::uintmax_t unfinished_bytes) const;

  int cores;
  int jobs;
};

/// Half of the memory that this process may use.
std::size_t default_memory_bound();

/// About the most that a job holds, with its codecs' own pictures.
struct JobMemory {
  std::size_t host = 0;
  std::size_t backend = 0;  ///< The GPU's, or for the CPU back end more of the host's.
};
JobMemory memory_of_job(const ImageType& input, const PictureFacts& output, bool still);

/// Lets jobs in, in the order in which they come, while their memory is within a bound. A job that needs
/// more than all of it runs alone.
class MemoryGate {
 public:
  explicit MemoryGate(std::size_t bound) : bound_(bound) {}

  /// Waits for room, and holds it until the result is destroyed. Throws Error after a stop.
  [[nodiscard]] std::shared_ptr<void> enter(std::size_t bytes, const std::stop_token& stop);
  /// Whether `enter` would return at once just now.
  [[nodiscard]] bool has_room(std::size_t bytes) const;

  [[nodiscard]] std::size_t bound() const { return bound_; }
  /// The most jobs that were inside at once.
  [[nodiscard]] int peak() const;

 private:
  [[nodiscard]] bool fits(std::size_t bytes) const { return inside_ == 0 || held_ + bytes <= bound_; }

  std::size_t bound_;
  mutable std::mutex mutex_;
  std::condition_variable_any changed_;
  std::size_t held_ = 0;
  int inside_ = 0;
  int peak_ = 0;
  std::uint64_t arrivals_ = 0;
  std::uint64_t entries_ = 0;
};

}  // namespace framefuse
