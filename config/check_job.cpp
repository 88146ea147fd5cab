#include "config/check_job.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "config/check_filter.hpp"
#include "config/check_keys.hpp"
#include "config/check_live.hpp"
#include "config/ini_value.hpp"
#include "config/overrides.hpp"
#include "config/text.hpp"
#include "config/values.hpp"
#include "kernels/nearest_name.hpp"

namespace framefuse::config {
namespace {

using Kind = Parameter::Kind;

Parameter whole_number(std::string name, double minimum, double maximum, std::string help) {
  return {std::move(name), Kind::integer, minimum, minimum, maximum, {}, std::move(help)};
}

Parameter off_by_default(std::string name, std::string help) {
  return {std::move(name), Kind::boolean, false, 0, 0, {}, std::move(help)};
}

/// FFmpeg's names of formats and codecs are in lower case.
std::string library_name(const Values& values, const std::string& key) {
  return lower_case(std::get<std::string>(values.at(key)));
}

template <typename Integer>
Integer integer(const Values& values, const std::string& key) {
  return static_cast<Integer>(std::get<double>(values.at(key)));
}

std::string media_path(const Section& section) {
  const Entry* entry = section.find("path");
  if (entry == nullptr) return {};
  const std::string path = entry_text(*entry, Kind::path);
  return names_no_file(path) ? path : resolve_path(path, entry->place);
}

io::InputSettings check_input(const Section& section) {
  std::vector<Parameter> parameters{
      Parameter::string("path", Kind::path, "A file, a camera, a URL, pattern, or - for standard input."),
      Parameter::string("format", Kind::text, "The container, where it cannot be detected."),
      whole_number("stream", 0, 9999, "The video stream's index in the file."),
      Parameter::string("start", Kind::text, "The time at which to start."),
      Parameter::string("duration", Kind::text, "How much time to take."),
      whole_number("frames", 1, 1e12, "How many frames to take."),
  };
  std::ranges::copy(live_input_parameters(), std::back_inserter(parameters));
  refuse_unknown_keys(section, names_of(parameters));
  const Values values = read_values(section, parameters);

  io::InputSettings input;
  input.path = media_path(section);
  input.format = library_name(values, "format");
  if (section.find("stream") != nullptr) input.stream = integer<int>(values, "stream");
  if (section.find("frames") != nullptr) input.frames = integer<std::int64_t>(values, "frames");
  if (const Entry* start = section.find("start")) input.start = parse_time(*start);
  if (const Entry* duration = section.find("duration")) {
    input.duration = parse_time(*duration);
    if (input.duration == 0)
      duration->place.fail("duration must be more than 0. Leave it out to take it all.");
  }
  return input;
}

io::OutputSettings check_output(const Section& section) {
  const std::vector<Parameter> parameters{
      Parameter::string("path", Kind::path, "A file, a URL, - for standard output, or null."),
      Parameter::string("format", Kind::text, "The container, where the extension does not name it."),
      Parameter::string("codec", Kind::text, "An encoder or a codec."),
      Parameter::string("pixel_format", Kind::text, "The pixel format to encode."),
      off_by_default("overwrite", "Replace an existing output."),
  };
  const Values values = read_values(section, parameters);

  io::OutputSettings output;
  output.name = section.name;
  output.path = media_path(section);
  output.format = library_name(values, "format");
  output.codec = library_name(values, "codec");
  output.pixel_format = library_name(values, "pixel_format");
  output.overwrite = std::get<bool>(values.at("overwrite"));
  for (const Entry& entry : section.entries) {
    if (values.contains(entry.key)) continue;
    // With no path, no encoder is opened to refuse the key, and the typo would go unnamed.
    if (output.path.empty() && edit_distance(entry.key, "path") == 1) {
      refuse_unknown_key(section, entry, names_of(parameters));
    }
    output.options.push_back({entry.key, entry_text(entry, Kind::text), entry.place.text()});
  }
  return output;
}

PipelineSettings check_pipeline(const Section& section) {
  const std::vector<Parameter> parameters{
      Parameter::choice("backend", {"auto", "cuda", "cpu"}, "Where the filters run."),
      whole_number("device", 0, 255, "The CUDA device's number."),
      whole_number("threads", 0, 1024, "Threads for the CPU back end's filters; 0 for every core."),
      off_by_default("watch", "Reload the filters when their files are saved."),
      off_by_default("preview", "Serve a page that shows and tunes the filters."),
  };
  refuse_unknown_keys(section, names_of(parameters));
  // By spelling alone, the nearest name would be the opposite of what is meant.
  if (const Entry* entry = section.find("backend");
      entry != nullptr && lower_case(entry_text(*entry, Kind::choice)) == "gpu") {
    entry->place.fail(fmt::format(R"(backend must be {}, not "gpu". Did you mean "cuda"?)",
                                  allowed_values(parameters.front())));
  }
  const Values values = read_values(section, parameters);

  PipelineSettings pipeline;
  const auto& backend = std::get<std::string>(values.at("backend"));
  if (backend != "auto") pipeline.backend = backend == "cuda" ? BackendChoice::cuda : BackendChoice::cpu;
  pipeline.device = integer<int>(values, "device");
  pipeline.threads = integer<int>(values, "threads");
  pipeline.preview = std::get<bool>(values.at("preview"));
  pipeline.watch = pipeline.preview || std::get<bool>(values.at("watch"));
  return pipeline;
}

void add_filter(JobSettings& job, const Section& section, std::span<const FilterType> types) {
  FilterSpec filter = check_filter(section, types);
  Values enabled = read_values(section, {&enabled_parameter(), 1});
  if (std::get<bool>(enabled.begin()->second)) job.filters.push_back(filter);
  filter.parameters.push_back(enabled_parameter());
  filter.values.merge(enabled);
  job.listed_filters.push_back(std::move(filter));
}

[[noreturn]] void refuse_section(const Section& section, std::span<const FilterType> types) {
  std::vector<std::string> names{"input", "output", "pipeline"};
  std::string advice = did_you_mean(section.name, names);
  names.clear();
  for (const FilterType& type : types) names.push_back(std::string(filter_prefix) + type.name);
  if (advice.empty() && section.name != "filter") advice = did_you_mean(section.name, names);
  section.place.fail(fmt::format(
      "there is no section {}. The sections are: input, filter.NAME, output, output.NAME, pipeline.{}",
      shown(section.name), advice));
}

void refuse_too_many_filters(const std::vector<Section>& sections, std::size_t from_flags) {
  const auto refuse = [](const Place& place) {
    place.fail(fmt::format("a chain may hold at most {} filters.", max_filters));
  };
  std::size_t count = 0;
  for (const Section& section : sections) {
    if (section.is_filter() && ++count > max_filters) refuse(section.place);
  }
  if (count + from_flags > max_filters) refuse({"-f"});
}

}  // namespace

JobSettings check_job(std::vector<Section> sections, const Config& overrides,
                      std::span<const FilterType> types) {
  refuse_too_many_filters(sections, overrides.filters.size());
  const auto input = std::ranges::find(sections, "input", &Section::name);
  const std::string path_in_file = input != sections.end() ? media_path(*input) : "";
  for (const std::string& filter : overrides.filters) append_filter(sections, filter, types);
  for (const std::string& setting : overrides.settings) apply_setting(sections, setting);

  JobSettings job;
  for (const Section& section : sections) {
    if (section.name == "input") {
      job.input = check_input(section);
    } else if (section.name == "output") {
      job.output = check_output(section);
    } else if (section.name.starts_with(output_prefix) && section.name != output_prefix) {
      job.more_outputs.push_back(check_output(section));
    } else if (section.name == "pipeline") {
      job.pipeline = check_pipeline(section);
    } else if (section.is_filter() && section.name != filter_prefix) {
      add_filter(job, section, types);
    } else {
      refuse_section(section, types);
    }
  }
  check_outputs(sections, job);
  check_live(sections, path_in_file, job);
  return job;
}

}  // namespace framefuse::config
