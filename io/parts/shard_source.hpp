#pragma once

#include <atomic>
#include <deque>

#include "io/parts/shard_plan.hpp"
#include "io/video_source.hpp"

namespace framefuse::io {

/// Gives one part of a source, after the lead-in that its filters and its encoder need. Each frame has the
/// number and the time that it has in the whole.
class ShardSource : public Source {
 public:
  /// `source` starts where the plan decodes from. With `double_rate`, it gives a frame for each field.
  ShardSource(Source& source, const ShardPlan& plan, bool double_rate);

  std::optional<Frame> read() override;

  /// The part's own pictures so far. From any thread.
  [[nodiscard]] std::int64_t pictures() const { return pictures_; }

 private:
  /// Whether a picture is before `cut`, a time of the plan.
  [[nodiscard]] bool is_before(const Frame& frame, std::int64_t cut) const;
  void take(Frame frame);
  void lead_in_with(Frame frame);

  Source& source_;
  ShardPlan plan_;
  int rate_;
  std::int64_t next_number_;
  bool has_ended_;
  std::atomic<std::int64_t> pictures_ = 0;
  std::deque<Frame> history_;  ///< The latest pictures before the part.
  std::deque<Frame> ready_;
};

}  // namespace framefuse::io
