#include "framefuse/stream.hpp"

#include <spdlog/spdlog.h>

#include "framefuse/error.hpp"
#include "pipeline/load_job.hpp"
#include "pipeline/reloader.hpp"
#include "pipeline/ring.hpp"

namespace framefuse {

struct Stream::State {
  PlanRequest request;
  int capacity = 0;
  Ring ring;
  std::optional<FilterStage> stage;
  std::optional<Reloader> reloader;
  std::mutex mutex;
  std::exception_ptr error;

  /// Runs `work` unless the stream has failed. A failure frees the other thread, which then throws it too.
  template <class Work>
  auto guarded(const Work& work) {
    throw_if_failed();
    try {
      auto result = work();
      throw_if_failed();
      return result;
    } catch (...) {
      const std::lock_guard lock(mutex);
      if (!error) error = std::current_exception();
      stage->cancel();
      throw;
    }
  }

  void throw_if_failed() {
    const std::lock_guard lock(mutex);
    if (error) std::rethrow_exception(error);
  }
};

Stream::Stream(const Config& config, const ImageType& input, const ImageType& output)
    : state_(std::make_unique<State>()) {
  const JobSettings settings = load_job(config);
  if (settings.pipeline.watch) state_->reloader.emplace(config, settings);
  const ChosenBackend backend = choose_backend(settings.pipeline);
  spdlog::debug("back end: {}", backend.description());
  state_->request = {input, output};
  const auto chain = std::make_shared<CompiledChain>(backend.backend, settings.filters, state_->request);
  require_single_rate(chain->facts());
  chain->prepare(false);
  state_->capacity = std::min(queue_depth(input), queue_depth(output));
  state_->stage.emplace(backend.make_carrier(FilterStage::lanes_for(state_->capacity)), state_->capacity,
                        chain);
  if (state_->reloader) state_->reloader->start(*state_->stage, chain, backend, false);
}

Stream::Stream(Stream&&) noexcept = default;
Stream& Stream::operator=(Stream&&) noexcept = default;
Stream::~Stream() = default;

Frame Stream::acquire() {
  io::Frame frame = state_->ring.make_frame(state_->request.input);
  return {*frame.image, std::move(frame.slot)};
}

void Stream::push(Frame frame) {
  if (!frame.slot_ || frame.image_.type != state_->request.input) {
    throw Error("push takes a frame from acquire, once; this stream's input is " +
                to_string(state_->request.input));
  }
  const bool taken = state_->guarded([&] {
    io::Frame result = state_->ring.make_frame(state_->request.output);
    result.time = frame.time;
    result.image->interlaced = frame.image_.interlaced;
    return state_->stage->push({frame.image_, std::move(frame.slot_), frame.time, nullptr},
                               std::move(result));
  });
  if (!taken) throw Error("the stream is closed");
}

int Stream::capacity() const { return state_->capacity; }

void Stream::close() { state_->stage->close(); }

std::optional<Frame> Stream::receive() {
  std::optional<io::Frame> result = state_->guarded([&] { return state_->stage->receive(); });
  if (!result) return std::nullopt;
  Frame frame(*result->image, std::move(result->slot));
  frame.time = result->time;
  return frame;
}

}  // namespace framefuse
