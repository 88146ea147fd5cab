#include "app/report_file.hpp"

#include <sys/stat.h>

#include <algorithm>
#include <cerrno>
#include <fstream>
#include <map>
#include <nlohmann/json.hpp>
#include <system_error>

#include "app/job_text.hpp"
#include "framefuse/error.hpp"

namespace framefuse::app {
namespace {

namespace fs = std::filesystem;

/// Unlike `fs::equivalent`, this also compares pipes.
bool same_file(const fs::path& a, const fs::path& b) {
  struct stat first {};
  struct stat second {};
  return stat(a.c_str(), &first) == 0 && stat(b.c_str(), &second) == 0 && first.st_dev == second.st_dev &&
         first.st_ino == second.st_ino;
}

std::string cannot_write(const fs::path& path, const std::string& cause) {
  return "cannot write the report " + path.string() + ": " + cause + '.';
}

std::string system_cause() { return std::generic_category().message(errno); }

nlohmann::ordered_json in_milliseconds(const Latency& latency) {
  return {{"p50", 1000 * latency.p50}, {"p99", 1000 * latency.p99}};
}

nlohmann::ordered_json live_json(const LiveFigures& live) {
  auto outputs = nlohmann::ordered_json::object();
  for (const LiveOutputFigures& output : live.outputs) {
    outputs[output.name] = {{"frames", output.frames},
                            {"dropped", output.dropped},
                            {"latency_ms", in_milliseconds(output.latency)},
                            {"written", output.written.string()},
                            {"failure", output.failure}};
  }
  return {{"latency_ms", in_milliseconds(live.latency)},
          {"dropped", live.dropped},
          {"reconnections", live.reconnections},
          {"outputs", outputs}};
}

nlohmann::ordered_json file_json(const BatchFile& file) {
  constexpr std::array outcomes{"left", "done", "skipped", "failed"};
  nlohmann::ordered_json json{{"input", file.input.string()},
                              {"output", file.output.string()},
                              {"status", outcomes.at(static_cast<std::size_t>(file.outcome))},
                              {"damaged", file.report.damaged}};
  if (file.outcome == Outcome::failed) json["error"] = file.error;
  if (file.outcome != Outcome::done) return json;
  json["frames"] = file.report.frames;
  json["seconds"] = file.report.seconds;
  json["left_out"] = file.report.left_out;
  if (file.gpu >= 0) json["gpu"] = file.gpu;
  return json;
}

void write_json(const fs::path& path, const nlohmann::ordered_json& json) {
  // Standard output may be a log file, which must keep what it holds.
  std::ofstream file(path, same_file(path, "/dev/stdout") ? std::ios::app : std::ios::trunc);
  file << json.dump(2, ' ', false, nlohmann::json::error_handler_t::replace) << '\n';
  file.close();
  if (!file) throw Error(cannot_write(path, system_cause()));
}

}  // namespace

void check_report_path(const fs::path& path, const std::vector<fs::path>& job_files) {
  std::error_code ignored;
  const fs::file_status before = fs::status(path, ignored);
  // Creating the file proves that it can be written, and makes an output of the same name show itself.
  // A pipe is left shut, because its reader would take the closing for the end.
  if (!fs::is_fifo(before) && !std::ofstream(path, std::ios::app)) {
    throw ConfigError(cannot_write(path, system_cause()));
  }
  const auto clash =
      std::find_if(job_files.begin(), job_files.end(), [&](auto& f) { return same_file(path, f); });
  if (!fs::exists(before)) fs::remove(fs::canonical(path, ignored), ignored);
  if (clash != job_files.end()) {
    throw ConfigError(cannot_write(path, "it would overwrite " + clash->string() + ", which the job uses"));
  }
}

void write_report(const fs::path& path, const Report& report) {
  if (same_file(path, report.written)) throw Error(cannot_write(path, "the output was written there"));
  auto stages = nlohmann::ordered_json::object();
  for (const StageTime& stage : report.stages) stages[stage.name] = stage.seconds;
  nlohmann::ordered_json json{
      {"backend", report.backend},
      {"backend_reason", report.backend_reason},
      {"input", report.input},
      {"output", report.output},
      {"written", report.written.string()},
      {"frames", report.frames},
      {"seconds", report.seconds},
      {"fps", frames_per_second(report.frames, report.seconds)},
      {"stage_seconds", stages},
      {"limiting_stage", report.limiting_stage},
      {"damaged", report.damaged},
      {"left_out", report.left_out},
      {"reloads", report.reloads},
      {"ring_bytes", report.ring_bytes},
      {"interrupted", report.interrupted},
  };
  if (report.live) json["live"] = live_json(*report.live);
  write_json(path, json);
}

void write_report(const fs::path& path, const BatchReport& report) {
  auto files = nlohmann::ordered_json::array();
  std::int64_t frames = 0;
  std::map<std::string, double> stages;
  for (const BatchFile& file : report.files) {
    files.push_back(file_json(file));
    frames += file.report.frames;
    for (const StageTime& stage : file.report.stages) stages[stage.name] += stage.seconds;
  }
  write_json(path, {{"backend", report.backend},
                    {"gpus", report.gpus},
                    {"jobs", report.jobs},
                    {"done", count_of(report, Outcome::done)},
                    {"skipped", count_of(report, Outcome::skipped)},
                    {"failed", count_of(report, Outcome::failed)},
                    {"left", count_of(report, Outcome::left)},
                    {"damaged", count_damaged(report)},
                    {"interrupted", report.interrupted},
                    {"frames", frames},
                    {"seconds", report.seconds},
                    {"stage_seconds", stages},
                    {"files", files},
                    {"passed_over",
                     std::vector<std::string>(report.passed_over.begin(), report.passed_over.end())}});
}

}  // namespace framefuse::app
