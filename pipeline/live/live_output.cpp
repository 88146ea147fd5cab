#include "pipeline/live/live_output.hpp"

#include <spdlog/spdlog.h>

#include <utility>

#include "io/seconds.hpp"

namespace framefuse {
namespace {

constexpr std::chrono::seconds between_tries(1);
constexpr std::chrono::milliseconds time_to_finish(700);

bool is_network(const std::string& path) { return io::is_url(path) && !path.starts_with("file:"); }

bool is_pipe(const std::string& path) {
  std::error_code unknown;
  return path == "-" || std::filesystem::is_fifo(path, unknown);
}

}  // namespace

LiveOutput::LiveOutput(const io::OutputSettings& settings, const MakeSink& make_sink)
    : name_(settings.name),
      is_url_(is_network(settings.path)),
      has_reader_(is_url_ || is_pipe(settings.path)),
      sink_(make_sink(cut_off_.get_token())) {}

LiveOutput::~LiveOutput() {
  cut_off_.request_stop();
  close();
}

void LiveOutput::start(const Duties& duties) {
  duties_ = duties;
  if (duties.offered != sink_->type())
    conversion_.emplace(make_cpu_backend(1), std::vector<FilterSpec>(),
                        PlanRequest{duties.offered, sink_->type(), {}});
  if (!has_reader_) sink_->open();
  thread_ = std::async(std::launch::async, &LiveOutput::serve, this);
}

void LiveOutput::serve() {
  while (true) {
    try {
      if (has_reader_) sink_->open();
      has_opened_ = true;
      deliver_all();
      return;
    } catch (const std::exception& error) {
      if (cut_off_.stop_requested() || !note_failure(error)) return;
    }
    for (const auto retry = io::Clock::now() + between_tries; io::Clock::now() < retry;) {
      const std::optional<io::Frame> frame = mailbox_.take(retry - io::Clock::now());
      if (frame && frame->arrival) ++refused_;
      if (mailbox_.ended()) return;
    }
  }
}

bool LiveOutput::note_failure(const std::exception& error) {
  const bool retries = is_url_ && (has_opened_ || !duties_.is_alone);
  const std::lock_guard lock(mutex_);
  if (retries && trouble_ != error.what()) spdlog::warn("{}: {} Trying again.", name_, error.what());
  if (!retries && !duties_.is_alone) spdlog::error("{} has ended: {}", name_, error.what());
  trouble_ = error.what();
  if (!retries) failure_ = std::current_exception();
  watched_ = retries;
  return retries;
}

void LiveOutput::deliver_all() {
  while (std::optional<io::Frame> frame = mailbox_.take()) {
    deliver(std::move(*frame));
    if (duties_.tracks_readers) watched_ = sink_->is_watched();
    const std::lock_guard lock(mutex_);
    if (!std::exchange(trouble_, {}).empty()) spdlog::info("{} is connected", name_);
  }
  std::filesystem::path written = sink_->finish();
  const std::lock_guard lock(mutex_);
  written_ = std::move(written);
}

void LiveOutput::deliver(io::Frame frame) {
  if (conversion_ && frame.image) {
    io::Frame converted = sink_->blank_frame();
    converted.image.value().interlaced = frame.image.value().interlaced;
    conversion_->run(*frame.image, *converted.image, {});
    io::take_pixels(frame, converted);
  }
  const std::optional<io::Clock::time_point> arrival = frame.arrival;
  sink_->write(std::move(frame));
  if (!arrival) return;
  if (cut_off_.stop_requested()) {
    ++refused_;
    return;
  }
  latency_.add(io::in_seconds(io::Clock::now() - *arrival));
  ++frames_;
}

void LiveOutput::close() {
  deadline_ = io::Clock::now() + time_to_finish;
  mailbox_.close();
}

void LiveOutput::join(const std::stop_token& stop) {
  while (thread_.wait_for(std::chrono::milliseconds(20)) != std::future_status::ready) {
    if (io::Clock::now() > deadline_ && (has_reader_ || stop.stop_requested())) cut_off_.request_stop();
  }
}

std::exception_ptr LiveOutput::failure() const {
  const std::lock_guard lock(mutex_);
  return failure_;
}

LiveOutputFigures LiveOutput::figures(LatencyLog::Span span) const {
  const std::lock_guard lock(mutex_);
  return {name_, frames_, mailbox_.dropped() + refused_, latency_.percentiles(span), written_, trouble_};
}

}  // namespace framefuse
