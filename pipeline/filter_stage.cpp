#include "pipeline/filter_stage.hpp"

#include "pipeline/stopwatch.hpp"

namespace framefuse {

FilterStage::FilterStage(std::unique_ptr<Carrier> carrier, int capacity, std::shared_ptr<CompiledChain> chain)
    : chain_(std::move(chain)), lanes_(lanes_for(capacity)), queue_(capacity), carrier_(std::move(carrier)) {}

bool FilterStage::push(io::Frame input, io::Frame output) {
  if (refused_) return false;
  std::unique_lock lock(chain_mutex_);
  const std::shared_ptr<CompiledChain> chain = chain_;
  lock.unlock();
  entering_ = {std::move(input), std::move(output), frames_ % lanes_};
  time_ = entering_.input.time;
  refused_ = true;
  carrier_->start(*entering_.lane, *chain, entering_.input, entering_.output,
                  {entering_.input.number.value_or(frames_++), entering_.input.time});
  refused_ = !queue_.push(std::move(entering_));
  return !refused_;
}

bool FilterStage::pass(io::Frame frame) { return queue_.push({{}, std::move(frame), std::nullopt}); }

std::optional<io::Frame> FilterStage::receive(double spin_seconds) {
  leaving_ = queue_.pop();
  if (!leaving_) return std::nullopt;
  if (leaving_->lane) {
    const Stopwatch spinning;
    while (spinning.seconds() < spin_seconds && !carrier_->is_done(*leaving_->lane)) {
    }
    carrier_->wait(*leaving_->lane);
    tap_.offer(leaving_->input, leaving_->output);
  }
  return std::move(std::exchange(leaving_, std::nullopt)->output);
}

void FilterStage::replace_chain(std::shared_ptr<CompiledChain> chain) {
  const std::lock_guard lock(chain_mutex_);
  chain_.swap(chain);  // The old one is destroyed outside the lock.
}

}  // namespace framefuse
