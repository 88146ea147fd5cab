#include "config/check_live.hpp"

#include <fmt/format.h>

#include <charconv>
#include <map>
#include <set>

#include "config/check_keys.hpp"
#include "config/ini_value.hpp"
#include "config/text.hpp"
#include "config/values.hpp"
#include "framefuse/image.hpp"

namespace framefuse::config {
namespace {

using Kind = Parameter::Kind;

const Section& section_named(const std::vector<Section>& sections, const std::string& name) {
  static const Section absent;
  const auto found = std::ranges::find(sections, name, &Section::name);
  return found == sections.end() ? absent : *found;
}

/// These carry nothing but streams. HTTP and TCP may as well carry a file, whose every frame counts.
bool has_streaming_scheme(const std::string& path) {
  static const std::set<std::string> schemes{"rtsp", "rtsps", "rtmp", "rtmps", "rtp", "srt", "udp"};
  return io::is_url(path) && schemes.contains(path.substr(0, path.find(':')));
}

enum class InputKind { camera, pattern, pipe, url, file };

InputKind kind_of(const std::string& path) {
  if (io::is_video_device(path)) return InputKind::camera;
  if (path == io::pattern_path) return InputKind::pattern;
  if (std::error_code unknown; path == "-" || std::filesystem::is_other(path, unknown))
    return InputKind::pipe;
  return io::is_url(path) ? InputKind::url : InputKind::file;
}

bool is_a_device(InputKind kind) { return kind == InputKind::camera || kind == InputKind::pattern; }

io::PictureSize parse_size(const Entry& entry) {
  const std::string text = lower_case(entry_text(entry, Kind::text));
  const auto side = [](std::string_view digits) {
    int value = 0;
    const char* end = digits.data() + digits.size();
    return std::from_chars(digits.data(), end, value).ptr == end && value <= max_image_side ? value : 0;
  };
  const std::size_t cross = text.find('x');
  io::PictureSize size;
  if (cross != std::string::npos) size = {side(text.substr(0, cross)), side(text.substr(cross + 1))};
  if (size.width < 1 || size.height < 1) {
    entry.place.fail(fmt::format("size must be like 1280x720, with sides from 1 to {}, not {}.",
                                 max_image_side, shown(text)));
  }
  return size;
}

}  // namespace

std::vector<Parameter> live_input_parameters() {
  const auto toggle = [](const char* name, bool initial, const char* help) {
    return Parameter{name, Kind::boolean, initial, 0, 0, {}, help};
  };
  return {
      toggle("realtime", false, "Run live: the newest frame wins."),
      toggle("loop", false, "Play a file again and again."),
      toggle("pace", true, "Hold each picture until its time."),
      toggle("reconnect", true, "Reopen a camera or a stream that fails or ends."),
      {"timeout", Kind::number, io::InputSettings().timeout, 0.1, 3600, {}, "Seconds to wait for a picture."},
      Parameter::string("size", Kind::text, "The size of a camera's or the pattern's pictures."),
      {"rate", Kind::number, 30.0, 0.1, 10000, {}, "A camera's or the pattern's frames a second."},
      Parameter::string("microphone", Kind::text, "An ALSA device to record sound from."),
      toggle("on_demand", false, "Release the camera while nobody watches the virtual camera."),
  };
}

void check_outputs(const std::vector<Section>& sections, JobSettings& job) {
  if (job.more_outputs.empty()) return;
  const Section& plain = section_named(sections, "output");
  const Entry* overwrite = plain.find("overwrite");
  std::map<std::filesystem::path, std::string> writers{};
  const auto claim = [&](const io::OutputSettings& output) {
    const Place& place = section_named(sections, output.name).place;
    if (output.path.empty()) place.fail(fmt::format("{} needs a path.", shown(output.name)));
    if (output.path == "null") return;
    std::error_code unknown;
    std::filesystem::path target = output.path;
    if (!names_no_file(output.path)) target = weakly_canonical(absolute(target, unknown), unknown);
    if (const auto [other, added] = writers.emplace(target, output.name); !added && !unknown)
      place.fail(fmt::format("{} has the same path as {}.", shown(output.name), shown(other->second)));
  };
  // -y speaks for every output, and so does not ask for a plain one.
  const bool from_flag = overwrite != nullptr && !overwrite->place.in_file();
  const bool has_plain = plain.entries.size() > (from_flag ? 1U : 0U);
  if (has_plain) claim(job.output);
  for (io::OutputSettings& output : job.more_outputs) {
    claim(output);
    if (from_flag) output.overwrite = job.output.overwrite;
  }
  if (has_plain) return;
  job.output = job.more_outputs.front();
  job.more_outputs.erase(job.more_outputs.begin());
}

void check_live(const std::vector<Section>& sections, const std::string& path_in_file, JobSettings& job) {
  const Section& section = section_named(sections, "input");
  const Values values = read_values(section, live_input_parameters());
  const auto is_on = [&](const char* key) { return std::get<bool>(values.at(key)); };
  io::InputSettings& input = job.input;
  input.loop = is_on("loop");
  input.reconnect = is_on("reconnect");
  input.on_demand = is_on("on_demand");
  input.timeout = std::get<double>(values.at("timeout"));
  input.microphone = std::get<std::string>(values.at("microphone"));
  if (section.find("pace") != nullptr) input.pace = is_on("pace");
  if (section.find("rate") != nullptr) input.rate = std::get<double>(values.at("rate"));
  if (const Entry* size = section.find("size")) input.size = parse_size(*size);

  const auto is_virtual_camera = [](const io::OutputSettings& to) { return io::is_video_device(to.path); };
  const InputKind kind = kind_of(input.path);
  const InputKind kind_in_file = path_in_file.empty() ? kind : kind_of(path_in_file);
  const bool is_device = is_a_device(kind);
  const bool is_pipe = kind == InputKind::pipe;
  const auto passes_over = [&](const Entry& entry) {
    if (kind == kind_in_file || !entry.place.in_file()) return false;
    job.passed_over.push_back(fmt::format(
        "{}: {} is passed over, since it is meant for another kind of input", entry.place.text(), entry.key));
    return true;
  };
  const Entry* realtime = section.find("realtime");
  if (realtime != nullptr && is_device && !is_on("realtime") && passes_over(*realtime)) realtime = nullptr;
  // A preview that writes nothing is there to be watched, so it plays at the input's own speed.
  if (job.pipeline.preview && job.output.path.empty()) job.output.path = "null";
  const bool is_only_watched = job.pipeline.preview && job.output.path == "null" &&
                               job.more_outputs.empty() && (realtime == nullptr || is_on("realtime"));
  if (is_only_watched && section.find("loop") == nullptr) input.loop = !is_pipe && !is_device;
  const bool must_be_live = is_device || input.loop || is_virtual_camera(job.output) ||
                            std::ranges::any_of(job.more_outputs, is_virtual_camera);
  input.live = realtime != nullptr ? is_on("realtime")
                                   : must_be_live || is_only_watched || has_streaming_scheme(input.path);
  if (realtime != nullptr && must_be_live && !input.live)
    realtime->place.fail("realtime cannot be off with a camera, a virtual camera, the pattern or loop.");
  job.output.live = input.live;
  for (io::OutputSettings& output : job.more_outputs) output.live = input.live;
  if (input.path.empty()) return;  // The lack of an input is the better message.

  const auto require = [&](const char* key, auto field, bool holds, const char* what) {
    const Entry* entry = section.find(key);
    if (entry == nullptr || holds) return;
    if (!passes_over(*entry)) entry->place.fail(fmt::format("{} applies only to {}.", key, what));
    input.*field = io::InputSettings().*field;
  };
  using Input = io::InputSettings;
  require("size", &Input::size, is_device, "a camera or the pattern");
  require("rate", &Input::rate, is_device, "a camera or the pattern");
  require("start", &Input::start, !is_device, "a file or a stream");
  require("stream", &Input::stream, !is_device, "a file or a stream");
  require("on_demand", &Input::on_demand, kind == InputKind::camera || !input.on_demand, "a camera");
  require("loop", &Input::loop, !input.loop || !is_pipe, "a file: a pipe cannot be read twice");
  const char* live_run = "a live run; realtime = yes makes one";
  require("pace", &Input::pace, input.live, live_run);
  require("timeout", &Input::timeout, input.live, live_run);
  require("microphone", &Input::microphone, input.live, live_run);
  // The key names a device's pixel format, but a file's container.
  const Entry* format = section.find("format");
  if (format != nullptr && is_device != is_a_device(kind_in_file) && passes_over(*format))
    input.format.clear();
  if (!input.live && !job.more_outputs.empty()) {
    section_named(sections, job.more_outputs.front().name)
        .place.fail("only a live run has several outputs. Keep one, or set realtime = yes in [input].");
  }
}

}  // namespace framefuse::config
