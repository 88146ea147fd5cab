#pragma once

#include "config/job_settings.hpp"
#include "io/file_sink.hpp"
#include "io/file_source.hpp"
#include "io/parts/shard_source.hpp"
#include "pipeline/route.hpp"

namespace framefuse {

/// Narrows a file job, which is ready and has not started, to the part that `pipeline.shard` names.
class ShardJob {
 public:
  /// Reads all packets of the input. The arguments must outlive it.
  ShardJob(const JobSettings& settings, io::FileSource& source, Route& route, io::FileSink& sink);

  /// In place of the route's.
  [[nodiscard]] io::ShardSource& source() { return source_; }
  /// How much is done when the picture at `time` is written; absent where that is unknown.
  [[nodiscard]] std::optional<double> fraction(double time) const;
  /// For example "part 2/8".
  [[nodiscard]] std::string name() const;
  /// Lines for `explain` and the log.
  [[nodiscard]] std::vector<std::string> describe() const;

 private:
  [[nodiscard]] double seconds_at(std::int64_t time) const;

  const io::FileSource& whole_;
  std::string obstacle_;  ///< Why the first part has everything; may be empty.
  io::Survey survey_;
  io::ShardPlan plan_;
  io::ShardSource source_;
};

/// Throws ConfigError where `pipeline.shard` is set and the job is of a kind that has no parts.
void check_shard(const JobSettings& settings);

}  // namespace framefuse
