#include "pipeline/live/live_job.hpp"

#include <spdlog/spdlog.h>

#include <algorithm>

#include "framefuse/error.hpp"
#include "pipeline/live/live_relay.hpp"
#include "pipeline/load_job.hpp"
#include "pipeline/ring.hpp"
#include "pipeline/route.hpp"
#include "pipeline/running_chain.hpp"
#include "pipeline/starting_backend.hpp"
#include "pipeline/stopwatch.hpp"
#include "pipeline/text_section.hpp"

namespace framefuse {
namespace {

/// The filters write the first one's type, so a virtual camera, where latency counts most, goes first.
std::list<LiveOutput> make_outputs(const JobSettings& settings, const Route& route,
                                   const ChosenBackend& backend, Ring& ring) {
  require_single_rate(route.facts);
  const io::VideoSource& source = route.filtered;
  std::vector<io::OutputSettings> all = settings.more_outputs;
  all.insert(all.begin(), settings.output);
  std::stable_partition(all.begin(), all.end(), [](const auto& to) { return io::is_video_device(to.path); });
  std::list<LiveOutput> outputs;
  for (const io::OutputSettings& output : all) {
    outputs.emplace_back(output, [&](std::stop_token stop) {
      return io::make_live_sink(with_gpu(output, backend), source, ring, std::move(stop));
    });
  }
  return outputs;
}

/// Everything that `run` and `explain` share: opened, chosen, checked and compiled, with nothing written.
struct PreparedLiveJob {
  PreparedLiveJob(const JobSettings& settings, const std::stop_token& stop)
      : starting(settings, nullptr),
        source(starting.input(), ring, stop),
        route(source, settings.filters),
        backend(starting.choose(source.info())),
        outputs(make_outputs(settings, route, backend, ring)),
        request(route.request_for(outputs.front().sink().type())),
        chain(std::make_shared<CompiledChain>(backend.backend, settings.filters, request)) {
    chain->prepare(source.info().interlaced);
  }

  StartingBackend starting;
  Ring ring;
  io::LiveSource source;
  Route route;
  ChosenBackend backend;
  std::list<LiveOutput> outputs;
  PlanRequest request;
  std::shared_ptr<CompiledChain> chain;
};

/// Empty unless the input is a file of known length.
std::function<void(double)> seeker(io::LiveSource& source) {
  const double duration = source.info().duration.value_or(0);
  if (!source.can_seek() || duration <= 0) return {};
  return [&source, duration](double fraction) { source.seek(fraction * duration); };
}

void add_outputs(Report& report, const PreparedLiveJob& job, LiveFigures figures) {
  report.frames = figures.outputs.front().frames;
  for (const LiveOutputFigures& output : figures.outputs) {
    if (report.written.empty()) report.written = output.written;
    if (!output.failure.empty()) spdlog::warn("{} failed: {}", output.name, output.failure);
  }
  for (const LiveOutput& output : job.outputs) {
    for (const std::string& loss : output.sink().left_out())
      spdlog::warn("left out: {}", report.left_out.emplace_back(output.name() + ": " + loss));
  }
  report.live = std::move(figures);
}

}  // namespace

Report run_live(const Config& config, const JobSettings& settings, const JobControl& control) {
  const Stopwatch stopwatch;
  std::stop_source stop;
  const std::stop_callback forward(control.stop, [&] { stop.request_stop(); });
  auto reloader = std::make_unique<Reloader>(config, settings);
  std::optional<PreparedLiveJob> prepared;
  try {
    prepared.emplace(settings, stop.get_token());
  } catch (const Error&) {
    if (!control.stop.stop_requested()) throw;
    Report report;  // The stop cut the wait for the first picture short.
    report.live.emplace().stopped = true;
    return report;
  }
  PreparedLiveJob& job = *prepared;
  spdlog::info("back end: {}", job.backend.description());
  spdlog::info("live input: {}; {}", to_string(job.request.input), fmt::join(job.source.describe(), "; "));

  RunningChain chain({job.backend, job.source, std::move(job.chain), 1, std::move(reloader),
                      settings.pipeline.preview, seeker(job.source)},
                     control);
  const double start_up = stopwatch.seconds();
  LiveRelay relay(
      {job.source, chain.stage(), job.outputs, settings.input.on_demand, job.route.facts.deinterlaced}, stop);
  while (!relay.wait_for(std::chrono::milliseconds(100))) {
    if (!chain.is_observed()) continue;
    LiveFigures figures = relay.figures(LatencyLog::Span::recent);
    Progress progress{figures.outputs.front().frames, stopwatch.seconds() - start_up, std::nullopt};
    if (const std::optional<double> duration = job.source.info().duration; duration > 0)
      progress.fraction = std::clamp(job.source.position() / *duration, 0.0, 1.0);
    progress.live = std::move(figures);
    chain.tell(progress);
  }
  relay.join();

  LiveFigures figures = relay.figures(LatencyLog::Span::whole_run);
  figures.stopped = control.stop.stop_requested();
  Report report = chain.report(start_up, chain.stage().stage_times(), job.ring);
  add_outputs(report, job, std::move(figures));
  report.seconds = stopwatch.seconds();
  return report;
}

std::string explain_live(JobSettings settings) {
  for (io::OutputSettings& output : settings.more_outputs) output.overwrite = true;  // Nothing is written.
  const PreparedLiveJob job(settings, {});
  const PlanRequest& request = job.request;
  std::string text = section("live input: " + to_string(request.input), job.source.describe());
  text += fmt::format("back end: {}\n", job.backend.description());
  text += job.chain->describe(job.source.info().interlaced);
  for (const LiveOutput& output : job.outputs) {
    const io::LiveSink& sink = output.sink();
    std::vector<std::string> lines = sink.describe();
    if (sink.type() != request.output)
      lines.insert(lines.begin(), "host conversion: on this output's thread");
    for (const std::string& loss : sink.left_out()) lines.push_back("left out: " + loss);
    text += section(output.name() + ": " + to_string(sink.type()), lines);
  }
  return text;
}

}  // namespace framefuse
