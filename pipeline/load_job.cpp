#include "pipeline/load_job.hpp"

#include <fmt/format.h>
#include <spdlog/spdlog.h>

#include <algorithm>
#include <set>

#include "framefuse/error.hpp"
#include "io/file_identity.hpp"
#include "io/numbered_name.hpp"

namespace framefuse {
namespace {

std::vector<io::FileIdentity> identities_of(const std::filesystem::path& path) {
  std::vector<io::FileIdentity> identities;
  for (const std::filesystem::path& file : io::files_named(path))
    std::ranges::copy(io::identify(file), std::back_inserter(identities));
  return identities;
}

void refuse_overwriting(const JobSettings& settings) {
  std::set<io::FileIdentity> written;
  for (const std::filesystem::path& output : output_files(settings)) {
    for (const io::FileIdentity& file : identities_of(output)) written.insert(file);
  }
  if (written.empty()) return;
  for (const FilterSpec& filter : settings.listed_filters) {
    for (const std::string& key : file_keys(filter)) {
      if (std::ranges::any_of(identities_of(filter.text(key)),
                              [&](const auto& file) { return written.contains(file); }))
        throw KeyError(filter, key, "is also the output; an input is never overwritten");
    }
  }
}

}  // namespace

std::vector<std::shared_ptr<Footage>> load_images(std::vector<FilterSpec>& filters, OnDamage on_damage,
                                                  std::span<const FilterSpec> loaded) {
  std::vector<std::shared_ptr<Footage>> opened;
  for (FilterSpec& filter : filters) {
    for (const Parameter& parameter : filter.parameters) {
      if (parameter.kind != Parameter::Kind::image) continue;
      const std::string& path = filter.text(parameter.name);
      const auto same = std::ranges::find(loaded, filter.name, &FilterSpec::name);
      if (same != loaded.end() && same->images.contains(parameter.name) &&
          same->text(parameter.name) == path) {
        filter.images[parameter.name] = same->images.at(parameter.name);
        continue;
      }
      if (path.empty()) continue;
      try {
        filter.images[parameter.name] = opened.emplace_back(open_footage(path, on_damage));
      } catch (const Error& error) {
        throw ConfigError(fmt::format("filter.{}.{}: {}", filter.name, parameter.name, error.what()));
      }
    }
  }
  return opened;
}

JobSettings load_job(const Config& config) {
  JobSettings settings = load_settings(config);
  for (const std::string& line : settings.passed_over) spdlog::info("{}", line);
  refuse_overwriting(settings);
  const bool reloads = settings.input.live || settings.pipeline.watch;
  load_images(settings.filters, reloads ? OnDamage::hold : OnDamage::fail);
  return settings;
}

void require_single_rate(const PictureFacts& facts) {
  if (facts.double_rate)
    throw ConfigError("deinterlace can double the rate only in a file job; set rate = frame");
}

}  // namespace framefuse
