#include "pipeline/reloader.hpp"

#include <fmt/ranges.h>
#include <spdlog/spdlog.h>

#include "config/named_files.hpp"
#include "pipeline/load_job.hpp"
#include "pipeline/stopwatch.hpp"

namespace framefuse {
namespace {

std::vector<FilterSpec> without_changed_footage(std::vector<FilterSpec> filters) {
  for (FilterSpec& filter : filters)
    std::erase_if(filter.images, [](const auto& image) { return !is_unchanged(*image.second); });
  return filters;
}

/// Decodes new footage up to the stage's time, which would otherwise hold up the next frame.
void catch_up(std::span<const std::shared_ptr<Footage>> opened, const FilterStage& stage,
              const std::stop_token& stop) {
  // The stage moves on meanwhile, and may be the faster of the two.
  constexpr int rounds = 4;
  constexpr double seconds_between_stops = 1;
  double reached = 0;
  for (int round = 0; round < rounds && !opened.empty(); ++round) {
    for (const double goal = stage.time(); reached < goal && !stop.stop_requested();) {
      reached = std::min(goal, reached + seconds_between_stops);
      for (const std::shared_ptr<Footage>& footage : opened) footage->at(reached);
    }
  }
  if (!opened.empty()) spdlog::debug("new footage is decoded up to {:.2f} s", reached);
}

}  // namespace

Reloader::Reloader(Config config, const JobSettings& settings)
    : config_(std::move(config)),
      file_(config::own_ini(config_.file)),
      unedited_(settings.listed_filters),
      running_(settings.filters) {
  status_.filters = unedited_;
  watch(unedited_);
}

void Reloader::watch(const std::vector<FilterSpec>& filters) {
  std::vector<std::filesystem::path> files;
  if (!file_.empty()) files.push_back(file_);
  for (const FilterSpec& filter : filters) {
    for (const std::string& key : file_keys(filter)) files.emplace_back(filter.text(key));
  }
  watcher_.watch(files);
}

void Reloader::start(FilterStage& stage, std::shared_ptr<CompiledChain> chain, ChosenBackend backend,
                     bool interlaced) {
  stage_ = &stage;
  chain_ = std::move(chain);
  backend_ = std::move(backend);
  interlaced_ = interlaced;
  compile_alternatives();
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
  std::string failure;
  for (auto change = watcher_.wait(stop); change != stopped; change = watcher_.wait(stop)) {
    // A configuration that cannot be read does not tell its files, and the mended one may be new.
    if (change == neighbour_saved && failure.empty()) continue;
    try {
      reload(stop);
      failure.clear();
    } catch (const std::exception& error) {
      if (change == saved || failure != error.what()) {
        spdlog::error("not reloaded, so the last good filters go on: {}", error.what());
      }
      failure = error.what();
    }
    const std::lock_guard lock(status_mutex_);
    status_.error = failure;
  }
}

JobSettings Reloader::load(const Config& config) const {
  JobSettings settings = load_settings(config);
  // A failed save leaves an empty file, which must not unblur a camera.
  const std::size_t from_flags = config.filters.size();
  if (settings.listed_filters.size() == from_flags && unedited_.size() > from_flags) {
    throw ConfigError(
        fmt::format("{} lists no filter any more. To switch one off, give it enabled = no.", file_.string()));
  }
  return settings;
}

void Reloader::reload(const std::stop_token& stop) {
  const std::lock_guard lock(rebuild_mutex_);
  const Stopwatch stopwatch;
  JobSettings settings = load(config_);
  watch(settings.listed_filters);
  std::vector<FilterSpec> unedited = settings.listed_filters;
  Edits edits = edits_;
  edits.yield_to(unedited);
  if (!edits.empty()) settings = load(edits.applied_to(config_));
  const auto opened = load_images(settings.filters, OnDamage::hold, without_changed_footage(running_));
  if (watcher_.touched_again()) return;
  const std::size_t count = settings.filters.size();
  install(std::move(settings), std::move(edits), opened, stop);
  unedited_ = std::move(unedited);
  ++reloads_;
  spdlog::info("reloaded {} filter{} in {:.2f} s", count, count == 1 ? "" : "s", stopwatch.seconds());
  compile_alternatives();
}

void Reloader::install(JobSettings settings, Edits edits, std::span<const std::shared_ptr<Footage>> opened,
                       const std::stop_token& stop) {
  auto chain =
      std::make_shared<CompiledChain>(backend_.backend, settings.filters, chain_->request(), chain_.get());
  chain->prepare(interlaced_);
  catch_up(opened, *stage_, stop);
  stage_->replace_chain(chain);
  chain_ = std::move(chain);
  running_ = std::move(settings.filters);
  edits_ = std::move(edits);
  const std::lock_guard lock(status_mutex_);
  status_.filters = std::move(settings.listed_filters);
  status_.unsaved = edits_.unsaved();
}

Reloader::Status Reloader::status() const {
  const std::lock_guard lock(status_mutex_);
  return status_;
}

void Reloader::set(const std::string& filter, const std::string& key, const std::string& value) {
  const std::lock_guard lock(rebuild_mutex_);
  Edits edits = edits_;
  edits.set(unedited_, filter, key, value);
  JobSettings settings = load(edits.applied_to(config_));
  const auto opened = load_images(settings.filters, OnDamage::hold, running_);
  const bool switched = settings.filters.size() != running_.size();
  install(std::move(settings), std::move(edits), opened, {});
  if (switched) compile_alternatives();
}

void Reloader::save() {
  const std::lock_guard lock(rebuild_mutex_);
  const std::set<std::string> left_out = edits_.save(config_.file);
  try {  // Now, or the reload would take this save for the file's own change, and drop a newer edit.
    unedited_ = load(config_).listed_filters;
    edits_.yield_to(unedited_);
  } catch (const ConfigError& error) {
    spdlog::debug("saved, but not read back: {}", error.what());  // The reload reports it.
  }
  const std::lock_guard status_lock(status_mutex_);
  status_.unsaved = edits_.unsaved();
  if (left_out.empty()) return;
  throw Error(fmt::format(
      "{} has no section for {}, so only the other filters were saved. A filter from -f stays a flag.",
      file_.string(), fmt::join(left_out, ", ")));
}

void Reloader::compile_alternatives() {
  if (!backend_.gpu) return;  // The CPU's passes are compiled ahead of time.
  alternatives_ = {};         // Ends the old thread first, or both would compile the same pass.
  alternatives_ = std::jthread([chain = chain_, interlaced = interlaced_](const std::stop_token& stop) {
    try {
      chain->compile_alternatives(interlaced, stop);
      if (!stop.stop_requested()) spdlog::debug("every value's passes are compiled");
    } catch (const std::exception& error) {
      spdlog::debug("cannot compile ahead: {}", error.what());  // A reload that needs it will say so.
    }
  });
}

}  // namespace framefuse
