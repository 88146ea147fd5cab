#pragma once

#include <cstdint>
#include <filesystem>
#include <functional>
#include <map>
#include <stop_token>
#include <string>
#include <vector>

#include "framefuse/config.hpp"
#include "framefuse/job.hpp"

namespace framefuse {

/// Which files a batch filters, and where their outputs go.
struct Batch {
  std::vector<std::filesystem::path> inputs{};  ///< Files, and folders to search for videos and pictures.
  std::filesystem::path folder{};               ///< Made if it is missing.
  /// The outputs' extensions by the inputs', as in {"mov", "mp4"}; an empty key stands for all others.
  std::map<std::string, std::string> extensions{};
};

enum class Outcome {
  left,  ///< Not done, because the batch was stopped.
  done,
  skipped,  ///< An earlier batch made its output from the same input and settings.
  failed,
};

struct BatchFile {
  std::filesystem::path input;
  std::filesystem::path output;
  Outcome outcome = Outcome::left;
  std::string error{};  ///< Why it failed.
  Report report{};      ///< Of a file that is done. Of one that was skipped, only `damaged`.
  int gpu = -1;         ///< The place in `BatchReport::gpus` of the one that filtered it, if any.
};

struct BatchProgress {
  std::size_t files = 0;  ///< Not counting those that are skipped.
  std::size_t ended = 0;  ///< Done or failed.
  std::size_t failed = 0;
  double seconds = 0;
  double fraction = 0;  ///< 0 to 1, by the inputs' sizes.
};

struct BatchReport {
  std::vector<BatchFile> files;                    ///< This shard's, sorted by output.
  std::vector<std::filesystem::path> passed_over;  ///< Found in a folder, and neither video nor picture.
  std::string backend;                             ///< "cuda" or "cpu"; empty if there was nothing to do.
  std::vector<int> gpus;                           ///< The CUDA devices.
  int jobs = 0;                                    ///< The most that ran at once.
  double seconds = 0;
  bool interrupted = false;
};

/// The functions are called on the thread that called `run_batch`. What they throw ends the batch.
struct BatchControl {
  /// With every file that the batch reads or writes, once the folder exists and before any output does.
  std::function<void(const std::vector<std::filesystem::path>&)> on_start{};
  /// Once for each file that is done, skipped or has failed.
  std::function<void(const BatchFile&)> on_file{};
  /// About ten times a second.
  std::function<void(const BatchProgress&)> on_progress{};
  /// A stop ends the batch within a second, and discards the outputs that are unfinished.
  std::stop_token stop{};
};

/// Filters every file of `batch`; the paths in the configuration's [input] and [output] are not used.
/// A file that fails is in the report. Throws ConfigError before any output is written, and Error where
/// the batch cannot go on.
BatchReport run_batch(const Config& config, const Batch& batch, const BatchControl& control = {});

}  // namespace framefuse
