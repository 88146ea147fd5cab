#include "io/parts/part_set.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>

#include "framefuse/error.hpp"

namespace framefuse::io {
namespace {

int index_of(const Part& part) { return part.record.label.shard.index; }

/// Why `part` does not belong with `model`; empty where it does.
std::string difference(const PartRecord& part, const PartRecord& model) {
  if (part.label.shard.count != model.label.shard.count)
    return fmt::format("it is one of {} parts, not of {}", part.label.shard.count, model.label.shard.count);
  if (part.label.settings != model.label.settings) return "it was made with other settings";
  if (part.label.input != model.label.input) return "it was made from another input";
  if (!have_same_video(part, model))
    return "its video was encoded differently, for another kind of file or by another version of the encoder";
  if (part.label.cuts != model.label.cuts) return "another version has cut the input at other frames";
  return "";
}

void refuse_strangers(const std::vector<Part>& parts) {
  // A majority vote, so that the odd one out is named wherever it stands.
  const Part* model = &parts.front();
  int lead = 0;
  for (const Part& part : parts) {
    if (lead == 0) model = &part;
    lead += difference(part.record, model->record).empty() ? 1 : -1;
  }
  for (const Part& part : parts) {
    if (const std::string cause = difference(part.record, model->record); !cause.empty()) {
      throw ConfigError(
          fmt::format(R"(Cannot join "{}" with "{}": {}.)", part.path.string(), model->path.string(), cause));
    }
  }
}

void refuse_gaps(const std::vector<Part>& sorted) {
  const int count = sorted.front().record.label.shard.count;
  const auto twin = std::ranges::adjacent_find(sorted, {}, index_of);
  if (twin != sorted.end()) {
    throw ConfigError(fmt::format(R"(Cannot join: part {}/{} is given twice, as "{}" and "{}".)",
                                  index_of(*twin), count, twin->path.string(),
                                  std::next(twin)->path.string()));
  }
  const std::ptrdiff_t missing = count - std::ssize(sorted);
  if (missing == 0) return;
  constexpr std::ptrdiff_t most_named = 20;
  std::vector<std::string> names;
  for (int index = 1; std::ssize(names) < std::min(missing, most_named); ++index) {
    if (!std::ranges::binary_search(sorted, index, {}, index_of))
      names.push_back(fmt::format("{}/{}", index, count));
  }
  throw ConfigError(fmt::format("Cannot join: part{} {}{} {} missing.", missing > 1 ? "s" : "",
                                fmt::join(names, ", "),
                                missing > most_named ? fmt::format(" and {} more", missing - most_named) : "",
                                missing > 1 ? "are" : "is"));
}

}  // namespace

std::vector<Part> gather_parts(std::span<const std::filesystem::path> paths) {
  if (paths.empty()) throw ConfigError("there is nothing to join: name the parts that run --shard wrote");
  std::vector<Part> parts;
  for (const std::filesystem::path& path : paths) parts.push_back({path, PartReader(path).record()});
  refuse_strangers(parts);
  std::ranges::stable_sort(parts, {}, index_of);
  refuse_gaps(parts);
  return parts;
}

}  // namespace framefuse::io
