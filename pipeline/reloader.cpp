#include "pipeline/reloader.hpp"

#include <spdlog/spdlog.h>

#include "pipeline/load_job.hpp"
#include "pipeline/stopwatch.hpp"

namespace framefuse {

Reloader::Reloader(Config config, const std::vector<FilterSpec>& filters) : config_(std::move(config)) {
  watch(filters);
}

void Reloader::watch(const std::vector<FilterSpec>& filters) {
  std::vector<std::filesystem::path> files;
  if (!config_.file.empty()) files.push_back(config_.file);
  for (const FilterSpec& filter : filters) {
    for (const Parameter& parameter : filter.parameters) {
      const bool is_file =
          parameter.kind == Parameter::Kind::path || parameter.kind == Parameter::Kind::image;
      if (is_file && !filter.text(parameter.name).empty()) files.emplace_back(filter.text(parameter.name));
    }
  }
  watcher_.watch(files);
}

void Reloader::start(FilterStage& stage, std::shared_ptr<CompiledChain> chain, ChosenBackend backend,
                     bool interlaced) {
  stage_ = &stage;
  chain_ = std::move(chain);
  backend_ = std::move(backend);
  interlaced_ = interlaced;
  thread_ = std::jthread([this](const std::stop_token& stop) {
    try {
      serve(stop);
    } catch (const std::exception& error) {
      spdlog::error("saves are no longer watched: {}", error.what());
    }
  });
}

void Reloader::serve(const std::stop_token& stop) {
  using enum SaveWatcher::Change;
  compile_alternatives();
  std::string failure;
  for (auto change = watcher_.wait(stop); change != stopped; change = watcher_.wait(stop)) {
    // A configuration that cannot be read does not tell its files, and the mended one may be new.
    if (change == neighbour_saved && failure.empty()) continue;
    try {
      reload();
      failure.clear();
    } catch (const std::exception& error) {
      if (change == saved || failure != error.what()) {
        spdlog::error("not reloaded, so the last good filters go on: {}", error.what());
      }
      failure = error.what();
    }
  }
}

void Reloader::reload() {
  const Stopwatch stopwatch;
  std::vector<FilterSpec> filters = load_settings(config_).filters;
  watch(filters);
  load_images(filters);
  if (watcher_.touched_again()) return;
  const std::size_t count = filters.size();
  auto chain =
      std::make_shared<CompiledChain>(backend_.backend, std::move(filters), chain_->request(), chain_.get());
  chain->prepare(interlaced_);
  stage_->replace_chain(chain);
  ++reloads_;
  spdlog::info("reloaded {} filter{} in {:.2f} s", count, count == 1 ? "" : "s", stopwatch.seconds());
  chain_ = std::move(chain);
  compile_alternatives();
}

void Reloader::compile_alternatives() {
  if (!backend_.gpu) return;  // The CPU's passes are compiled ahead of time.
  alternatives_ = std::jthread([chain = chain_, interlaced = interlaced_](const std::stop_token& stop) {
    try {
      chain->compile_alternatives(interlaced, stop);
      spdlog::debug("every value's passes are compiled");
    } catch (const std::exception& error) {
      spdlog::debug("cannot compile ahead: {}", error.what());  // A reload that needs it will say so.
    }
  });
}

}  // namespace framefuse
