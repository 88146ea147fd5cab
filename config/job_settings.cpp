#include "config/job_settings.hpp"

#include "config/check_job.hpp"
#include "config/ini_reader.hpp"
#include "config/ini_value.hpp"

namespace framefuse {

JobSettings load_settings(const Config& config) {
  return config::check_job(
      config.file.empty() ? std::vector<config::Section>() : config::read_ini(config.file), config,
      filter_types());
}

std::vector<std::filesystem::path> files_of(const Config& config) {
  const JobSettings job = load_settings(config);
  std::vector<std::filesystem::path> files{config.file};
  const auto add_media = [&](const std::string& path, const char* standard_stream) {
    if (path == "-") files.emplace_back(standard_stream);
    if (constexpr std::string_view scheme = "file://"; path.starts_with(scheme)) {
      files.emplace_back(path.substr(scheme.size()));
    }
    if (!config::names_no_file(path)) files.emplace_back(path);
  };
  add_media(job.input.path, "/dev/stdin");
  add_media(job.output.path, "/dev/stdout");
  for (const io::OutputSettings& output : job.more_outputs) add_media(output.path, "/dev/stdout");
  for (const FilterSpec& filter : job.listed_filters) {
    for (const Parameter& parameter : filter.parameters) {
      if (parameter.kind == Parameter::Kind::path || parameter.kind == Parameter::Kind::image) {
        files.emplace_back(filter.text(parameter.name));
      }
    }
  }
  std::erase(files, std::filesystem::path());
  return files;
}

}  // namespace framefuse
