#pragma once

#include <filesystem>
#include <vector>

#include "framefuse/config.hpp"
#include "io/settings.hpp"
#include "kernels/filter.hpp"

namespace framefuse {

enum class BackendChoice { automatic, cuda, cpu };

struct PipelineSettings {
  BackendChoice backend = BackendChoice::automatic;
  int device = 0;                  ///< The CUDA device's number.
  int threads = 0;                 ///< For the CPU back end's filters; 0 for every core.
  bool watch = false;              ///< Reload the filters when their files are saved.
  bool preview = false;            ///< Hand out a Remote. It implies `watch`.
  std::optional<io::Shard> shard;  ///< The part of a file, or a batch's share of the files.

  // For a batch.
  std::vector<int> devices;  ///< Empty for all that are visible. One may be named twice.
  int jobs = 0;              ///< At once; 0 for as many as keep the machine full.
  std::size_t memory = 0;    ///< Bytes for all running jobs; 0 for a share of the machine's.
};

/// A configuration, typed and checked. Paths are empty where none was given.
struct JobSettings {
  io::InputSettings input;
  std::vector<FilterSpec> filters;         ///< Those that are enabled.
  std::vector<FilterSpec> listed_filters;  ///< All of them, each with the key `enabled` as well.
  io::OutputSettings output;
  std::vector<io::OutputSettings> more_outputs;  ///< Only in a live run.
  PipelineSettings pipeline;
  std::vector<std::string> passed_over;  ///< A log line for each key that is meant for another input.
};

/// Reads the file and applies the overrides. Throws ConfigError, naming the place and the remedy.
JobSettings load_settings(const Config& config);

/// The keys with which `filter` names a file to read.
std::vector<std::string> file_keys(const FilterSpec& filter);

/// The files that the outputs name.
std::vector<std::filesystem::path> output_files(const JobSettings& job);

}  // namespace framefuse
