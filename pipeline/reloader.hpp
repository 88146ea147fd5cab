#pragma once

#include <atomic>
#include <thread>

#include "pipeline/chosen_backend.hpp"
#include "pipeline/filter_stage.hpp"
#include "pipeline/save_watcher.hpp"

namespace framefuse {

/// Rebuilds the chain in the background when its files are saved. A save that does not work is logged,
/// and changes nothing.
class Reloader {
 public:
  /// Notes saves from now on; `start` acts on them.
  Reloader(Config config, const std::vector<FilterSpec>& filters);

  /// `chain` is the one that `stage` has. The stage must outlive the reloader.
  void start(FilterStage& stage, std::shared_ptr<CompiledChain> chain, ChosenBackend backend,
             bool interlaced);

  [[nodiscard]] std::int64_t reloads() const { return reloads_; }

 private:
  void watch(const std::vector<FilterSpec>& filters);
  void serve(const std::stop_token& stop);
  void reload();
  void compile_alternatives();

  Config config_;
  SaveWatcher watcher_;
  FilterStage* stage_ = nullptr;
  std::shared_ptr<CompiledChain> chain_;
  ChosenBackend backend_;
  bool interlaced_ = false;
  std::atomic<std::int64_t> reloads_ = 0;
  std::jthread alternatives_;
  std::jthread thread_;
};

}  // namespace framefuse
