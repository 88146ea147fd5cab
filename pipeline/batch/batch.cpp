#include "framefuse/batch.hpp"

#include <fmt/format.h>
#include <spdlog/spdlog.h>

#include <algorithm>
#include <numeric>
#include <thread>

#include "config/ini_value.hpp"
#include "config/named_files.hpp"
#include "io/gpu.hpp"
#include "io/media_names.hpp"
#include "io/numbered_name.hpp"
#include "kernels/parallel_map.hpp"
#include "pipeline/batch/batch_backends.hpp"
#include "pipeline/batch/batch_task.hpp"
#include "pipeline/load_job.hpp"
#include "pipeline/stopwatch.hpp"

namespace framefuse {
namespace {

namespace fs = std::filesystem;

void check_arguments(const Batch& batch) {
  if (batch.folder.empty()) throw ConfigError("there is no output folder: give -o FOLDER");
  if (batch.inputs.empty()) throw ConfigError("there is no input: name files or folders after -o FOLDER");
  if (config::names_no_file(batch.folder.native()) && batch.folder != io::pattern_path) {
    throw ConfigError(fmt::format("a batch writes into a folder. For one that is called so, give -o ./{}",
                                  batch.folder.string()));
  }
  if (std::error_code unknown; fs::exists(batch.folder, unknown) && !fs::is_directory(batch.folder, unknown))
    throw ConfigError(fmt::format("Cannot write into \"{}\": it is not a folder.", batch.folder.string()));
}

/// With paths that name no camera and no file, so that the keys are checked as for a job on files.
Config for_files(Config config) {
  config.settings.insert(config.settings.end(),
                         {"input.path=.", "output.path=.", "pipeline.watch=no", "pipeline.preview=no"});
  return config;
}

std::vector<fs::path> files_of_settings(const Config& config, const JobSettings& settings) {
  std::vector<fs::path> files{config::find_ini(config.file)};
  for (const FilterSpec& filter : settings.listed_filters) {
    for (const std::string& key : file_keys(filter))
      std::ranges::copy(io::files_named(filter.text(key)), std::back_inserter(files));
  }
  return files;
}

/// Hands out the tasks that are left to workers, the largest first, so that none is alone at the end.
class Crew {
 public:
  Crew(std::vector<BatchTask*> tasks, BatchWorker::Common& common, const std::vector<ChosenBackend>& backends,
       const std::stop_token& stop)
      : tasks_(std::move(tasks)),
        common_(common),
        forward_(stop, [this] { stop_.request_stop(); }),
        partly_done_(common.shares.jobs) {
    std::ranges::stable_sort(tasks_, std::greater(), &BatchTask::bytes);
    for (const BatchTask* task : tasks_) bytes_ += task->bytes;
    unfinished_bytes_ = bytes_;
    working_ = common.shares.jobs;
    for (int index = 0; index < common.shares.jobs; ++index) {
      const int place = index % static_cast<int>(backends.size());
      threads_.emplace_back(
          [this, index, place, worker = BatchWorker(common, backends[place]),
           on_gpu = backends[place].gpu.has_value()](const std::stop_token& ending) mutable {
            const std::stop_callback end_all(ending, [this] { stop_.request_stop(); });
            work(worker, on_gpu ? place : -1, partly_done_[index]);
          });
    }
  }

  /// Waits a tenth of a second and adds the tasks that have ended. False once no more will.
  bool collect(std::vector<const BatchTask*>& ended) {
    std::unique_lock lock(mutex_);
    const bool over = idle_.wait_for(lock, std::chrono::milliseconds(100), [this] { return working_ == 0; });
    std::ranges::copy(std::exchange(ended_, {}), std::back_inserter(ended));
    return !over;
  }

  BatchProgress progress(double seconds) {
    const std::lock_guard lock(mutex_);
    const double done = std::reduce(partly_done_.begin(), partly_done_.end(),
                                    static_cast<double>(bytes_ - unfinished_bytes_));
    return {tasks_.size(), ended_count_, failed_count_, seconds,
            done / std::max(static_cast<double>(bytes_), 1.0)};
  }

 private:
  void work(BatchWorker& worker, int gpu, double& partly_done) {
    std::unique_lock lock(mutex_);
    while (next_ < tasks_.size() && !stop_.stop_requested()) {
      BatchTask& task = *tasks_[next_++];
      const int cores = common_.shares.cores_for(task.bytes, unfinished_bytes_);
      lock.unlock();
      const auto on_progress = [&](const Progress& progress) {
        const std::lock_guard noting(mutex_);
        partly_done = progress.fraction.value_or(0) * static_cast<double>(task.bytes);
      };
      task.perform(worker, cores, {on_progress, stop_.get_token()});
      lock.lock();
      partly_done = 0;
      if (task.file.outcome == Outcome::left) break;
      task.file.gpu = gpu;
      unfinished_bytes_ -= task.bytes;
      ended_.push_back(&task);
      ++ended_count_;
      if (task.file.outcome == Outcome::failed) ++failed_count_;
    }
    if (--working_ == 0) idle_.notify_one();
  }

  std::vector<BatchTask*> tasks_;
  BatchWorker::Common& common_;
  std::stop_source stop_;
  std::stop_callback<std::function<void()>> forward_;
  std::mutex mutex_;
  std::condition_variable idle_;
  std::size_t next_ = 0;
  int working_ = 0;
  std::uintmax_t bytes_ = 0;
  std::uintmax_t unfinished_bytes_ = 0;
  std::vector<double> partly_done_;  ///< Bytes of each worker's present task.
  std::vector<const BatchTask*> ended_;
  std::size_t ended_count_ = 0;
  std::size_t failed_count_ = 0;
  std::vector<std::jthread> threads_;
};

/// Settings that every file refuses in the same words are wrong themselves.
bool blame_the_settings(std::span<const BatchTask* const> ended) {
  return !ended.empty() && std::ranges::all_of(ended, [&](const BatchTask* task) {
    return task->refused && task->file.error == ended.front()->file.error;
  });
}

/// `is_all` says that no other file has met these settings.
void perform(const std::vector<BatchTask*>& tasks, bool is_all, const JobSettings& settings,
             const BatchControl& control, const Stopwatch& stopwatch, BatchReport& report) {
  const int cores = usable_cores();
  const bool few_pictures =
      std::ssize(tasks) <= cores && std::ranges::all_of(tasks, [](const BatchTask* task) {
        return io::media_kind(task->file.input) == io::MediaKind::picture;
      });
  const std::vector<ChosenBackend> backends = start_backends(settings, few_pictures);
  report.backend = backends.front().name();
  for (const ChosenBackend& backend : backends) {
    spdlog::info("back end: {}", backend.gpu ? backend.description() : "cpu: " + backend.reason);
    if (backend.gpu) report.gpus.push_back(*backend.gpu);
  }

  const std::size_t memory = settings.pipeline.memory > 0 ? settings.pipeline.memory : default_memory_bound();
  const std::size_t in_stock = memory / 8;
  BatchWorker::Common common{settings, Shares(settings.pipeline, cores, tasks.size()),
                             MemoryGate(memory - in_stock), SlotStock(in_stock)};
  for (const ChosenBackend& backend : backends) {
    constexpr std::size_t half_of_a_small_card = std::size_t{2} << 30;
    if (backend.gpu)
      common.gpu_gates.try_emplace(*backend.gpu,
                                   backend.codecs ? backend.codecs->spare_bytes() : half_of_a_small_card);
  }
  Crew crew(tasks, common, backends, control.stop);
  std::vector<const BatchTask*> ended;
  std::size_t told = 0;
  for (bool more = true; more;) {
    more = crew.collect(ended);
    const bool may_be_all = is_all && told == 0 && (more || ended.size() == tasks.size());
    if (!may_be_all || !blame_the_settings(ended)) {
      for (; told < ended.size(); ++told) {
        if (control.on_file) control.on_file(ended[told]->file);
      }
    }
    if (more && control.on_progress) control.on_progress(crew.progress(stopwatch.seconds()));
  }
  if (told < ended.size()) throw ConfigError(ended.front()->file.error);
  report.jobs = common.gate.peak();
}

}  // namespace

BatchReport run_batch(const Config& config, const Batch& batch, const BatchControl& control) {
  const Stopwatch stopwatch;
  check_arguments(batch);
  const JobSettings settings = load_job(for_files(config));
  if (settings.input.live)
    throw ConfigError("a batch cannot run live: turn off realtime and loop in [input]");
  if (settings.output.format == "null")
    throw ConfigError("a batch writes files, so output.format cannot be null");
  std::vector<fs::path> used = files_of_settings(config, settings);
  BatchListing listing = list_batch(batch, settings, used, control.stop);

  BatchTask::Common common{settings,
                           batch.folder,
                           fingerprint_of_filters(settings.filters),
                           BatchLedger(batch.folder),
                           control.stop,
                           listing.folder_is_input};
  std::vector<BatchTask> tasks =
      map_in_parallel(listing.files, [&](const ListedFile& file) { return BatchTask(file, common); });
  if (std::error_code error; !fs::create_directories(batch.folder, error) && error)
    throw Error(fmt::format("Cannot make the folder \"{}\": {}.", batch.folder.string(), error.message()));
  for (const BatchTask& task : tasks) used.insert(used.end(), {task.file.input, task.file.output});
  if (control.on_start) control.on_start(used);

  std::vector<BatchTask*> left;
  for (BatchTask& task : tasks) {
    if (task.file.outcome == Outcome::left) {
      left.push_back(&task);
    } else if (control.on_file) {
      control.on_file(task.file);
    }
  }
  BatchReport report;
  // A file that is left over from an earlier run, or alone in its shard, may well be the odd one out.
  const bool is_all = left.size() == tasks.size() && !settings.pipeline.shard;
  if (!left.empty() && !control.stop.stop_requested())
    perform(left, is_all, settings, control, stopwatch, report);
  for (BatchTask& task : tasks) report.files.push_back(std::move(task.file));
  report.passed_over = std::move(listing.passed_over);
  report.interrupted =
      listing.cut_short || std::ranges::count(report.files, Outcome::left, &BatchFile::outcome) > 0;
  report.seconds = stopwatch.seconds();
  return report;
}

}  // namespace framefuse
