#include "pipeline/relay.hpp"

#include "pipeline/stopwatch.hpp"
#include "pipeline/trace.hpp"

namespace framefuse {
namespace {

/// Adds its lifetime to a stage's time.
class Working {
 public:
  Working(const char* name, double& seconds) : range_(name), seconds_(seconds) {}
  Working(const Working&) = delete;
  Working& operator=(const Working&) = delete;
  ~Working() { seconds_ += stopwatch_.seconds(); }

 private:
  TraceRange range_;
  double& seconds_;
  Stopwatch stopwatch_;
};

}  // namespace

Relay::Relay(Parts parts, std::stop_source stop)
    : parts_(std::move(parts)),
      stop_(std::move(stop)),
      decoded_(parts_.queue_depth),
      on_stop_(stop_.get_token(), [this] {
        decoded_.cancel();
        parts_.stage.cancel();
      }) {
  threads_[0] = error_.launch([this] { read(); });
  threads_[1] = error_.launch([this] { feed(); });
  threads_[2] = error_.launch([this] { write(); });
}

Relay::~Relay() {
  if (threads_.back().valid()) stop_.request_stop();  // Not joined; the futures wait.
}

void Relay::read() {
  const auto next = [this] {
    const Working working("decode", read_seconds_);
    return parts_.source.read();
  };
  while (std::optional<io::Frame> frame = next()) {
    if (!decoded_.push(std::move(*frame))) return;
  }
  decoded_.close();
}

void Relay::feed() {
  while (std::optional<io::Frame> frame = decoded_.pop()) {
    if (!frame->image || parts_.passes_through) {
      if (!parts_.stage.pass(std::move(*frame))) return;
    } else {
      io::Frame result = parts_.sink.blank_frame(*frame);
      if (!parts_.stage.push(std::move(*frame), std::move(result))) return;
    }
  }
  parts_.stage.close();
}

void Relay::write() {
  while (std::optional<io::Frame> frame = parts_.stage.receive()) {
    const Working working("encode", write_seconds_);
    const bool has_image = frame->image.has_value();
    const double time = frame->time;
    parts_.sink.write(std::move(*frame));
    if (!has_image) continue;
    ++frames_;
    time_ = time;
  }
  const Working working("encode", write_seconds_);
  if (!stop_.stop_requested()) parts_.finish();
}

bool Relay::wait_for(std::chrono::milliseconds patience) const {
  return threads_.back().wait_for(patience) == std::future_status::ready;
}

void Relay::join() {
  for (std::future<void>& thread : threads_) thread.get();
  error_.rethrow();
}

std::vector<StageTime> Relay::stage_times() const {
  std::vector<StageTime> times = parts_.stage.stage_times();
  times.insert(times.begin(), {"decode", read_seconds_});
  times.push_back({"encode", write_seconds_});
  return times;
}

}  // namespace framefuse
