#include "app/preview_state.hpp"

#include <array>
#include <nlohmann/json.hpp>

namespace framefuse::app {
namespace {

using Json = nlohmann::json;

Json to_json(const Knob& knob) {
  constexpr std::array kinds{"number", "integer", "boolean", "choice", "path", "text"};
  return {{"key", knob.key},         {"kind", kinds.at(static_cast<std::size_t>(knob.kind))},
          {"help", knob.help},       {"value", knob.value},
          {"initial", knob.initial}, {"minimum", knob.minimum},
          {"maximum", knob.maximum}, {"choices", knob.choices},
          {"limits", knob.limits}};
}

Json to_json(const FilterKnobs& filter) {
  Json knobs = Json::array();
  for (const Knob& knob : filter.knobs) knobs.push_back(to_json(knob));
  return {{"name", filter.name}, {"type", filter.type}, {"help", filter.help}, {"knobs", knobs}};
}

Json to_json(const Progress& progress) {
  Json json{{"frames", progress.frames}, {"seconds", progress.seconds}};
  if (progress.fraction) json["fraction"] = *progress.fraction;
  if (const std::optional<LiveFigures>& live = progress.live) {
    json["latency"] = {live->latency.p50, live->latency.p99};
    json["dropped"] = live->dropped;
    json["no_signal"] = !live->has_signal;
  }
  return json;
}

}  // namespace

std::string preview_state(const Remote& remote) {
  const Tuning tuning = remote.tuning();
  Json filters = Json::array();
  for (const FilterKnobs& filter : tuning.filters) filters.push_back(to_json(filter));
  const Json state{{"filters", filters},
                   {"file", tuning.file.filename().string()},
                   {"unsaved", tuning.unsaved},
                   {"reload_error", tuning.reload_error},
                   {"can_seek", remote.can_seek()},
                   {"progress", to_json(remote.progress())}};
  return state.dump(-1, ' ', false, Json::error_handler_t::replace);
}

}  // namespace framefuse::app
