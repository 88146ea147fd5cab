#include "pipeline/load_job.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "framefuse/error.hpp"
#include "pipeline/file_footage.hpp"

namespace framefuse {

void load_images(std::vector<FilterSpec>& filters, std::span<const FilterSpec> loaded) {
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
        filter.images[parameter.name] = open_footage(path);
      } catch (const Error& error) {
        throw ConfigError(fmt::format("filter.{}.{}: {}", filter.name, parameter.name, error.what()));
      }
    }
  }
}

JobSettings load_job(const Config& config) {
  JobSettings settings = load_settings(config);
  load_images(settings.filters);
  for (const FilterSpec& filter : settings.filters) {
    for (const auto& [key, footage] : filter.images) {
      std::error_code missing;
      if (std::filesystem::equivalent(filter.text(key), settings.output.path, missing)) {
        throw KeyError(filter, key, "is also the output; an input is never overwritten");
      }
    }
  }
  return settings;
}

void require_single_rate(const PictureFacts& facts) {
  if (facts.double_rate)
    throw ConfigError("deinterlace can double the rate only in a file job; set rate = frame");
}

}  // namespace framefuse
