#include "framefuse/job.hpp"

#include "framefuse/error.hpp"
#include "io/codecs.hpp"
#include "io/live/video_device.hpp"
#include "pipeline/file_job.hpp"
#include "pipeline/live/live_job.hpp"
#include "pipeline/load_job.hpp"
#include "pipeline/shard_job.hpp"
#include "pipeline/text_section.hpp"

namespace framefuse {
namespace {

JobSettings with_paths(JobSettings settings) {
  if (settings.input.path.empty()) throw ConfigError("there is no input: give -i INPUT, or path in [input]");
  if (settings.output.path.empty()) {
    throw ConfigError(
        "there is no output: give -o OUTPUT, or path in [output]; \"null\" discards the result");
  }
  check_shard(settings);
  return settings;
}

}  // namespace

Report run(const Config& config, const JobControl& control) {
  const JobSettings settings = with_paths(load_job(config));
  return settings.input.live ? run_live(config, settings, control) : run_file(config, settings, control);
}

std::string explain(const Config& config) {
  JobSettings settings = load_job(config);
  if (settings.output.path.empty()) settings.output.path = "null";
  settings.output.overwrite = true;  // Nothing is written.
  settings = with_paths(settings);
  return settings.input.live ? explain_live(settings) : explain_file(settings);
}

std::string describe_devices() {
  return section("GPUs", describe_gpus()) + section("CPU", {make_cpu_backend(0)->description()}) +
         section("Codecs", io::describe_codecs()) + section("Cameras", io::describe_cameras()) +
         section("Virtual cameras", io::describe_loopbacks());
}

}  // namespace framefuse
