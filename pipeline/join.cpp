#include "framefuse/join.hpp"

#include <spdlog/spdlog.h>

#include "framefuse/error.hpp"
#include "io/parts/joiner.hpp"
#include "pipeline/stopwatch.hpp"

namespace framefuse {

Report join(const Join& request, const JobControl& control) {
  if (request.output.empty()) throw ConfigError("there is no output: give -o OUTPUT");
  io::OutputSettings output;
  output.path = request.output;
  output.overwrite = request.overwrite;

  const Stopwatch stopwatch;
  double last_told = 0;
  const auto on_picture = [&](std::int64_t done, std::int64_t all) {
    if (!control.on_progress || stopwatch.seconds() < last_told + 0.1) return;
    last_told = stopwatch.seconds();
    control.on_progress({done, last_told, static_cast<double>(done) / static_cast<double>(all)});
  };
  io::Joined joined;
  try {
    joined = io::join_parts(request.parts, output, on_picture, control.stop);
  } catch (const Error&) {
    if (!control.stop.stop_requested()) throw;  // Otherwise the stop has ended the wait for a pipe.
  }

  Report report;
  report.written = joined.written;
  report.frames = joined.pictures;
  report.damaged = joined.damaged;
  report.left_out = joined.left_out;
  for (const std::string& loss : report.left_out) spdlog::warn("left out: {}", loss);
  report.interrupted = !joined.complete;
  report.seconds = stopwatch.seconds();
  return report;
}

}  // namespace framefuse
