#include "io/parts/shard_source.hpp"

#include <utility>

#include "io/media.hpp"

namespace framefuse::io {
namespace {

Frame without_pixels(std::shared_ptr<Baggage> baggage, double time) {
  return {.image = {}, .slot = {}, .time = time, .baggage = std::move(baggage)};
}

}  // namespace

ShardSource::ShardSource(Source& source, const ShardPlan& plan, bool double_rate)
    : source_(source),
      plan_(plan),
      rate_(double_rate ? 2 : 1),
      next_number_(plan.pictures_before * rate_),
      has_ended_(plan.is_empty()) {}

bool ShardSource::is_before(const Frame& frame, std::int64_t cut) const {
  if (cut == ShardPlan::start || cut == ShardPlan::end) return cut == ShardPlan::end;
  return frame.baggage->pts < cut * rate_ || frame.number < plan_.least_in_first;
}

void ShardSource::lead_in_with(Frame frame) {
  frame.baggage->role = Baggage::Role::lead_in;
  if (plan_.lead_in.all_matter) {
    ready_.push_back(std::move(frame));
    return;
  }
  // The picture may be held back, and its packets must keep their place among the others.
  if (!frame.baggage->packets.empty()) {
    const auto packets = std::make_shared<Baggage>();
    packets->packets.swap(frame.baggage->packets);
    ready_.push_back(without_pixels(packets, frame.time));
  }
  history_.push_back(std::move(frame));
  if (std::ssize(history_) <= std::ptrdiff_t{plan_.lead_in.pictures} * rate_) return;
  ready_.push_back(without_pixels(history_.front().baggage, history_.front().time));
  history_.pop_front();
}

void ShardSource::take(Frame frame) {
  if (!plan_.has_tracks()) frame.baggage->packets.clear();
  if (!frame.image) {
    ready_.push_back(std::move(frame));
    return;
  }
  frame.number = next_number_++;
  if (is_before(frame, plan_.from)) {
    lead_in_with(std::move(frame));
  } else if (is_before(frame, plan_.until)) {
    for (Frame& earlier : std::exchange(history_, {})) ready_.push_back(std::move(earlier));
    if (pictures_++ == 0 && plan_.shard.index > 1) frame.baggage->role = Baggage::Role::resumes;
    ready_.push_back(std::move(frame));
  } else {
    has_ended_ = true;
  }
}

std::optional<Frame> ShardSource::read() {
  while (ready_.empty() && !has_ended_) {
    std::optional<Frame> frame = source_.read();
    has_ended_ = !frame;
    if (frame) take(std::move(*frame));
  }
  if (ready_.empty()) return std::nullopt;
  Frame frame = std::move(ready_.front());
  ready_.pop_front();
  return frame;
}

}  // namespace framefuse::io
