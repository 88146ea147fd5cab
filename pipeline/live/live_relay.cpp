#include "pipeline/live/live_relay.hpp"

#include <algorithm>

#include "io/baggage.hpp"
#include "io/seconds.hpp"
#include "pipeline/live/placeholder.hpp"

namespace framefuse {
namespace {

using namespace std::chrono_literals;

constexpr auto placeholder_period = 100ms;
/// The microphone is read at least this often, however rare the pictures are, or its buffer would run over.
constexpr io::Clock::duration sound_period = 100ms;
/// Programs close and reopen a camera as they start a call.
constexpr auto unwatched_before_release = 2s;
/// Enough for a 1080p frame on a GPU, which is then had without the delay of being woken.
constexpr double spin_seconds = 0.0004;

}  // namespace

LiveRelay::LiveRelay(Parts parts, std::stop_source stop) : parts_(parts), stop_(std::move(stop)) {
  const ImageType& type = parts_.outputs.front().sink().type();
  for (LiveOutput& output : parts_.outputs)
    output.start({type, parts_.outputs.size() == 1, parts_.on_demand});
  const auto close = [this] { captured_.close(); };
  threads_[0] = error_.launch([this] { capture(); }, close);
  threads_[1] = error_.launch([this] { feed(); }, close);
}

LiveRelay::~LiveRelay() {
  stop_.request_stop();
  finish();
}

void LiveRelay::capture() {
  while (std::optional<io::Frame> frame = parts_.source.read()) captured_.put(std::move(*frame));
}

void LiveRelay::feed() {
  const io::Clock::duration silence = io::in_clock_units(std::max(1.0, 3 / parts_.source.frame_rate()));
  io::Clock::time_point placeholder_due = io::Clock::now() + silence;
  while (true) {
    std::optional<io::Clock::duration> patience;
    if (parts_.source.can_lose_signal()) patience = placeholder_due - io::Clock::now();
    if (parts_.source.has_microphone()) patience = std::min(patience.value_or(sound_period), sound_period);
    std::optional<io::Frame> frame = captured_.take(patience);
    if (!frame && captured_.ended()) return;
    if (frame && frame->image) {
      has_signal_ = true;
      distribute(filter(std::move(*frame)));
      placeholder_due = io::Clock::now() + silence;
    } else if (!frame && parts_.source.can_lose_signal() && io::Clock::now() >= placeholder_due) {
      has_signal_ = false;
      distribute(placeholder());
      placeholder_due = io::Clock::now() + placeholder_period;
    } else {
      distribute(std::move(frame).value_or(io::Frame()));  // Only sound.
    }
    if (parts_.on_demand) follow_readers();
  }
}

io::Frame LiveRelay::filter(io::Frame input) {
  io::Frame blank = parts_.outputs.front().sink().blank_frame();
  blank.image.value().interlaced = input.image.value().interlaced && !parts_.deinterlaces;
  // One frame at a time: overlapping two would add throughput, and latency with it.
  parts_.stage.push(input, std::move(blank));
  const io::Frame filtered = parts_.stage.receive(spin_seconds).value();
  io::take_pixels(input, filtered);
  return input;
}

io::Frame LiveRelay::placeholder() {
  if (!placeholder_) {
    placeholder_ = parts_.outputs.front().sink().blank_frame();
    paint_placeholder(placeholder_->image.value());
  }
  io::Frame frame = parts_.source.filler();
  io::take_pixels(frame, *placeholder_);
  return frame;
}

void LiveRelay::distribute(io::Frame frame) {
  parts_.source.add_sound(frame);
  rethrow_if_no_output_is_left();
  for (LiveOutput& output : parts_.outputs) output.offer(io::share_frame(frame));
}

void LiveRelay::rethrow_if_no_output_is_left() const {
  if (std::ranges::all_of(parts_.outputs,
                          [](const LiveOutput& output) { return output.failure() != nullptr; }))
    std::rethrow_exception(parts_.outputs.front().failure());
}

void LiveRelay::follow_readers() {
  const io::Clock::time_point now = io::Clock::now();
  if (std::ranges::any_of(parts_.outputs, &LiveOutput::is_watched)) last_watched_ = now;
  parts_.source.set_wanted(now - last_watched_ < unwatched_before_release);
}

bool LiveRelay::wait_for(std::chrono::milliseconds patience) const {
  return threads_.back().wait_for(patience) == std::future_status::ready;
}

void LiveRelay::finish() {
  for (const std::future<void>& thread : threads_) thread.wait();
  for (LiveOutput& output : parts_.outputs) output.close();
  for (LiveOutput& output : parts_.outputs) output.join(stop_.get_token());
}

void LiveRelay::join() {
  finish();
  error_.rethrow();
  rethrow_if_no_output_is_left();
}

LiveFigures LiveRelay::figures(LatencyLog::Span span) const {
  LiveFigures figures;
  for (const LiveOutput& output : parts_.outputs) figures.outputs.push_back(output.figures(span));
  figures.latency = figures.outputs.front().latency;
  figures.dropped = parts_.source.dropped() + captured_.dropped() + figures.outputs.front().dropped;
  figures.reconnections = parts_.source.reconnections();
  figures.has_signal = has_signal_;
  return figures;
}

}  // namespace framefuse
