#include "pipeline/file_job.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>
#include <spdlog/spdlog.h>

#include <algorithm>

#include "framefuse/error.hpp"
#include "io/file_sink.hpp"
#include "io/file_source.hpp"
#include "pipeline/relay.hpp"
#include "pipeline/ring.hpp"
#include "pipeline/route.hpp"
#include "pipeline/running_chain.hpp"
#include "pipeline/shard_job.hpp"
#include "pipeline/starting_backend.hpp"
#include "pipeline/stopwatch.hpp"
#include "pipeline/text_section.hpp"

namespace framefuse {
namespace {

/// Everything that `run` and `explain` share: opened, chosen, checked and compiled, with nothing written.
struct PreparedJob {
  PreparedJob(const JobSettings& settings, const Loan* loan, const std::stop_token& stop)
      : starting(settings, loan != nullptr ? &loan->backend : nullptr),
        ring(loan != nullptr ? loan->ring : own_ring),
        source(starting.input(), ring, stop),
        route(source, settings.filters),
        backend(starting.choose(source.info())),
        sink(with_gpu(
                 loan != nullptr && loan->admit ? loan->admit(route, source.info().still) : settings.output,
                 backend),
             route.filtered, route.facts.adds_colour || settings.pipeline.watch, ring, stop),
        request(route.request_for(sink.type())),
        passes_through(settings.filters.empty() && !settings.pipeline.watch &&
                       request.input == request.output && request.orientation == Orientation() &&
                       !has_frames_on_gpu(settings)),
        chain(loan != nullptr && loan->chain_for
                  ? loan->chain_for(request)
                  : std::make_shared<CompiledChain>(backend.backend, settings.filters, request)) {
    const Stopwatch stopwatch;
    if (!passes_through) chain->prepare(source.info().interlaced);
    spdlog::debug("the chain was made ready in {:.1f} ms", 1000 * stopwatch.seconds());
    if (settings.pipeline.shard) shard.emplace(settings, source, route, sink);
  }

  [[nodiscard]] io::Source& frames() {
    return shard ? static_cast<io::Source&>(shard->source()) : route.filtered;
  }

  [[nodiscard]] Progress progress(const Relay& relay, double seconds) {
    if (shard) return {shard->source().pictures(), seconds, shard->fraction(relay.time())};
    const std::optional<double> duration = source.info().duration;
    if (!(duration > 0)) return {relay.frames(), seconds, std::nullopt};
    return {relay.frames(), seconds, std::clamp(relay.time() / *duration, 0.0, 1.0)};
  }

  [[nodiscard]] bool has_frames_on_gpu(const JobSettings& settings) const {
    return backend.codecs && (source.info().suits_a_gpu || settings.input.decoder == io::CodecPlace::gpu);
  }

  StartingBackend starting;
  Ring own_ring;
  Ring& ring;
  io::FileSource source;
  Route route;
  ChosenBackend backend;
  io::FileSink sink;
  PlanRequest request;
  bool passes_through;
  std::shared_ptr<CompiledChain> chain;
  std::optional<ShardJob> shard;
};

Report run_job(const Config& config, const JobSettings& settings, const JobControl& control, const Loan* loan,
               std::stop_source& stop) {
  const Stopwatch stopwatch;
  // Before the input opens, so that no save is missed.
  auto reloader = settings.pipeline.watch ? std::make_unique<Reloader>(config, settings) : nullptr;
  PreparedJob job(settings, loan, stop.get_token());
  if (loan == nullptr) spdlog::info("back end: {}", job.backend.description());
  if (job.shard) spdlog::info("{}: {}", job.shard->name(), fmt::join(job.shard->describe(), "; "));

  const int depth = std::min(queue_depth(job.request.input), queue_depth(job.request.output));
  RunningChain chain(
      {job.backend, job.source, std::move(job.chain), depth, std::move(reloader), settings.pipeline.preview},
      control);
  job.sink.open();

  std::filesystem::path written;
  const double start_up = stopwatch.seconds();
  Relay relay({job.frames(), chain.stage(), job.sink, [&] { written = job.sink.finish(); }, depth,
               job.passes_through},
              stop);
  while (!relay.wait_for(std::chrono::milliseconds(100)))
    chain.tell(job.progress(relay, stopwatch.seconds()));
  relay.join();

  Report report = chain.report(start_up, relay.stage_times(), job.ring);
  report.interrupted = !job.sink.complete();
  report.written = report.interrupted && written.empty() ? job.sink.finish_partial() : written;
  report.frames = job.progress(relay, 0).frames;
  if (report.interrupted) report.frames = std::min(report.frames, job.sink.packets());
  report.limiting_stage = std::ranges::max(report.stages, {}, &StageTime::seconds).name;
  report.left_out = job.sink.left_out();
  std::ranges::copy(job.source.late_losses(), std::back_inserter(report.left_out));
  if (loan == nullptr) {  // A batch says it with the file's name.
    for (const std::string& loss : report.left_out) spdlog::warn("left out: {}", loss);
  }
  report.seconds = stopwatch.seconds();
  return report;
}

}  // namespace

Report run_file(const Config& config, const JobSettings& settings, const JobControl& control,
                const Loan* loan) {
  std::stop_source stop;  // A failing stage stops the job too, and that is no interruption.
  const std::stop_callback forward(control.stop, [&] { stop.request_stop(); });
  try {
    return run_job(config, settings, control, loan, stop);
  } catch (const Error&) {
    if (!control.stop.stop_requested()) throw;
    Report report;  // The stop cut the opening of the input or the output short.
    report.interrupted = true;
    return report;
  }
}

std::string explain_file(const JobSettings& settings) {
  const PreparedJob job(settings, nullptr, {});
  const PlanRequest& request = job.request;

  std::string text = section("input: " + to_string(request.input), job.source.describe());
  if (job.shard) text += section(job.shard->name(), job.shard->describe());
  text += fmt::format("back end: {}\n", job.backend.description());
  if (job.passes_through) {
    text += "no pass: decoded frames go to the encoder as they are, with no copy\n";
  } else {
    if (job.backend.gpu) {
      text += fmt::format("copy: upload from the pinned ring{}\n",
                          job.has_frames_on_gpu(settings) ? ", of what is not decoded on the GPU" : "");
    }
    text += job.chain->describe(job.source.info().interlaced);
    if (!job.backend.gpu) {
      text += "the passes read and write the ring itself\n";
    } else if (job.sink.blank_frame({}).image.value().memory == Memory::host) {
      text += "copy: download into the pinned ring\n";
    }
  }
  std::vector<std::string> output = job.sink.describe();
  for (const std::string& loss : job.sink.left_out()) output.push_back("left out: " + loss);
  return text + section("output: " + to_string(request.output), output);
}

}  // namespace framefuse
