#pragma once

#include <cstdint>
#include <filesystem>
#include <functional>
#include <memory>
#include <optional>
#include <stop_token>
#include <string>
#include <vector>

#include "framefuse/config.hpp"

namespace framefuse {

/// From a frame's capture or arrival until an output has taken it, in seconds.
struct Latency {
  double p50 = 0;
  double p99 = 0;
};

struct LiveOutputFigures {
  std::string name;  ///< Of its section, such as "output.recording".
  std::int64_t frames = 0;
  std::int64_t dropped = 0;  ///< Filtered frames that this output was too slow for, or could not take.
  Latency latency;
  std::filesystem::path written;
  std::string failure;  ///< Empty while it works.
};

/// A live run's figures. The first two are those of its main output: a virtual camera, or else the first.
struct LiveFigures {
  Latency latency;           ///< In Progress, of the last few hundred frames; in Report, of all.
  std::int64_t dropped = 0;  ///< By the camera, before the filters, or by the output.
  std::int64_t reconnections = 0;
  bool has_signal = true;  ///< False while the outputs get the placeholder.
  bool stopped = false;    ///< Ended by a stop, which is a live run's normal end.
  std::vector<LiveOutputFigures> outputs;
};

struct Progress {
  std::int64_t frames = 0;  ///< Handed to the encoder so far.
  double seconds = 0;
  std::optional<double> fraction;  ///< 0 to 1; absent where the input's length is unknown.
  std::optional<LiveFigures> live{};
};

/// Time that a stage spent working, not waiting for another stage.
struct StageTime {
  std::string name;  ///< start-up, decode, upload, filter, download or encode.
  double seconds = 0;
};

struct Report {
  std::string backend;  ///< "cuda" or "cpu".
  std::string backend_reason;
  std::string input;              ///< The pictures as decoded, such as "1920x1080 yuv420p bt709 limited".
  std::string output;             ///< The pictures as encoded.
  std::filesystem::path written;  ///< The output, or the partial file of an interrupted job; may be empty.
  std::int64_t frames = 0;
  double seconds = 0;
  std::vector<StageTime> stages;
  std::string limiting_stage;
  std::int64_t damaged = 0;           ///< Packets and frames of the input that could not be read whole.
  std::vector<std::string> left_out;  ///< What the input had and the output lacks, each with its reason.
  std::int64_t reloads = 0;           ///< Chains swapped in by `pipeline.watch`.
  std::size_t ring_bytes = 0;
  bool interrupted = false;  ///< Never for a live run.
  std::optional<LiveFigures> live;
};

class Remote;

struct JobControl {
  /// Called about ten times a second, on the thread that called `run`.
  std::function<void(const Progress&)> on_progress{};
  /// A stop ends the job within a second, with `Report::interrupted` set.
  std::stop_token stop{};
  /// With `pipeline.preview`, called once as the job starts. What it returns is destroyed before the job
  /// ends, and the remote is valid until then.
  std::function<std::shared_ptr<void>(Remote&)> attach{};
};

/// Runs a whole job. Throws ConfigError before any output is touched, and Error for other failures.
Report run(const Config& config, const JobControl& control = {});

/// The plan that `run` would follow, as text. Reads the start of the input and writes nothing.
std::string explain(const Config& config);

/// The GPUs, the CPU's instruction set, the codecs that really open, and the cameras, as text.
std::string describe_devices();

/// Help for one filter type, or for all where `type` is empty. Throws ConfigError for an unknown one.
std::string describe_filters(const std::string& type = {});

}  // namespace framefuse
