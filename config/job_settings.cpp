#include "config/job_settings.hpp"

#include "config/check_job.hpp"
#include "config/ini_reader.hpp"
#include "config/ini_value.hpp"
#include "config/named_files.hpp"

namespace framefuse {
namespace {

/// Empty where an input's or an output's path names no file.
std::filesystem::path file_of(const std::string& path, const char* standard_stream) {
  if (path == "-") return standard_stream;
  if (constexpr std::string_view scheme = "file://"; path.starts_with(scheme))
    return path.substr(scheme.size());
  return config::names_no_file(path) ? "" : path;
}

/// A preset is read as its copy in the current folder would be, so that its paths lead there.
std::vector<config::Section> sections_of(const std::filesystem::path& file) {
  if (file.empty()) return {};
  return config::parse_ini(config::read_ini_text(config::find_ini(file)), config::own_ini(file));
}

}  // namespace

JobSettings load_settings(const Config& config) {
  return config::check_job(sections_of(config.file), config, filter_types());
}

std::vector<std::string> file_keys(const FilterSpec& filter) {
  std::vector<std::string> keys;
  for (const Parameter& parameter : filter.parameters) {
    const bool is_file = parameter.kind == Parameter::Kind::path || parameter.kind == Parameter::Kind::image;
    if (is_file && !filter.text(parameter.name).empty()) keys.push_back(parameter.name);
  }
  return keys;
}

std::vector<std::filesystem::path> output_files(const JobSettings& job) {
  std::vector<std::filesystem::path> files{file_of(job.output.path, "/dev/stdout")};
  for (const io::OutputSettings& output : job.more_outputs)
    files.push_back(file_of(output.path, "/dev/stdout"));
  std::erase(files, std::filesystem::path());
  return files;
}

std::vector<std::filesystem::path> files_of(const Config& config) {
  const JobSettings job = load_settings(config);
  std::vector<std::filesystem::path> files{config::find_ini(config.file),
                                           file_of(job.input.path, "/dev/stdin")};
  std::ranges::copy(output_files(job), std::back_inserter(files));
  for (const FilterSpec& filter : job.listed_filters) {
    for (const std::string& key : file_keys(filter)) files.emplace_back(filter.text(key));
  }
  std::erase(files, std::filesystem::path());
  return files;
}

}  // namespace framefuse
