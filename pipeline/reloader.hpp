#pragma once

#include <atomic>
#include <mutex>
#include <thread>

#include "pipeline/chosen_backend.hpp"
#include "pipeline/edits.hpp"
#include "pipeline/filter_stage.hpp"
#include "pipeline/save_watcher.hpp"

namespace framefuse {

/// Rebuilds the chain in the background when its files are saved, and at once when a value is set. A save
/// that does not work is logged, and changes nothing.
class Reloader {
 public:
  /// Notes saves from now on; `start` acts on them.
  Reloader(Config config, const JobSettings& settings);

  /// `chain` is the one that `stage` has. The stage must outlive the reloader.
  void start(FilterStage& stage, std::shared_ptr<CompiledChain> chain, ChosenBackend backend,
             bool interlaced);

  [[nodiscard]] std::int64_t reloads() const { return reloads_; }

  struct Status {
    std::vector<FilterSpec> filters;  ///< The listed ones of the running chain.
    bool unsaved = false;
    std::string error;  ///< Of the last reload.
  };

  // From any thread, after `start`. Remote states their contracts.
  [[nodiscard]] Status status() const;
  [[nodiscard]] const std::filesystem::path& file() const { return file_; }
  void set(const std::string& filter, const std::string& key, const std::string& value);
  void save();

 private:
  void watch(const std::vector<FilterSpec>& filters);
  void serve(const std::stop_token& stop);
  [[nodiscard]] JobSettings load(const Config& config) const;
  void reload(const std::stop_token& stop);
  /// `opened` is the footage in `settings` that the running chain does not have.
  void install(JobSettings settings, Edits edits, std::span<const std::shared_ptr<Footage>> opened,
               const std::stop_token& stop);
  void compile_alternatives();

  Config config_;
  std::filesystem::path file_;  ///< For a preset, the copy that takes its place once it exists.
  SaveWatcher watcher_;
  FilterStage* stage_ = nullptr;
  ChosenBackend backend_;
  bool interlaced_ = false;
  std::atomic<std::int64_t> reloads_ = 0;
  mutable std::mutex status_mutex_;
  Status status_;
  std::mutex rebuild_mutex_;  ///< Held for a whole rebuild or save; guards what follows.
  std::vector<FilterSpec> unedited_;
  std::vector<FilterSpec> running_;
  Edits edits_;
  std::shared_ptr<CompiledChain> chain_;
  std::jthread alternatives_;
  std::jthread thread_;
};

}  // namespace framefuse
