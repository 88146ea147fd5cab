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

Parameter codec_place(std::string name, std::string help) {
  return Parameter::choice(std::move(name), {"auto", "gpu", "cpu"}, std::move(help));
}

io::CodecPlace codec_place(const Values& values, const std::string& key) {
  const auto& place = std::get<std::string>(values.at(key));
  if (place == "auto") return io::CodecPlace::automatic;
  return place == "gpu" ? io::CodecPlace::gpu : io::CodecPlace::cpu;
}

/// The whole numbers in an entry, between `separators`, each checked against `number`.
std::vector<int> numbers_in(const Entry& entry, const char* separators, const Parameter& number) {
  const std::string text = entry_text(entry, Kind::text);
  std::vector<int> numbers;
  for (std::size_t at = 0; (at = text.find_first_not_of(separators, at)) != std::string::npos;) {
    Entry part = entry;
    part.text = text.substr(at, text.find_first_of(separators, at) - at);
    at += part.text.size();
    numbers.push_back(static_cast<int>(std::get<double>(parse_value(part, number))));
  }
  return numbers;
}

io::Shard check_shard(const Entry& entry) {
  const std::string text = entry_text(entry, Kind::text);
  const std::vector<int> numbers = std::ranges::count(text, '/') == 1
                                       ? numbers_in(entry, "/ ", whole_number("shard", 0, 100000, ""))
                                       : std::vector<int>();
  if (numbers.size() != 2 || numbers[0] < 1 || numbers[0] > numbers[1])
    entry.place.fail(fmt::format("shard must be K/N, with K from 1 to N, such as 2/8; not {}.", shown(text)));
  return {numbers[0], numbers[1]};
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
      codec_place("decoder", "Where the video is decoded."),
      whole_number("decoders", 0, 64, "Decoders that work on the input at once; 0 for as many as pay."),
  };
  std::ranges::copy(live_input_parameters(), std::back_inserter(parameters));
  refuse_unknown_keys(section, names_of(parameters));
  const Values values = read_values(section, parameters);

  io::InputSettings input;
  input.path = media_path(section);
  input.format = library_name(values, "format");
  input.decoder = codec_place(values, "decoder");
  input.decoders = integer<int>(values, "decoders");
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
      codec_place("encoder", "Where JPEG is encoded."),
      whole_number("encoders", 0, 64, "Encoders that work on the output at once; 0 for as many as pay."),
  };
  const Values values = read_values(section, parameters);

  io::OutputSettings output;
  output.name = section.name;
  output.path = media_path(section);
  output.format = library_name(values, "format");
  output.codec = library_name(values, "codec");
  output.pixel_format = library_name(values, "pixel_format");
  output.overwrite = std::get<bool>(values.at("overwrite"));
  output.encoder = codec_place(values, "encoder");
  output.encoders = integer<int>(values, "encoders");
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
      Parameter::string("shard", Kind::text, "K/N: one part of a file, or a share of a batch."),
      Parameter::string("devices", Kind::text, "The CUDA devices of a batch, or all."),
      whole_number("jobs", 0, 1024, "Files that a batch filters at once; 0 for as many as pay."),
      whole_number("memory", 0, 1e8, "MiB for a batch's running jobs; 0 for a share of the machine's."),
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
  if (const Entry* shard = section.find("shard")) pipeline.shard = check_shard(*shard);
  if (const Entry* devices = section.find("devices")) {
    if (lower_case(entry_text(*devices, Kind::text)) != "all")
      pipeline.devices = numbers_in(*devices, ", \t", whole_number("devices", 0, 255, ""));
  } else if (section.find("device") != nullptr) {
    pipeline.devices = {pipeline.device};
  }
  pipeline.jobs = integer<int>(values, "jobs");
  pipeline.memory = integer<std::size_t>(values, "memory") << 20;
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
