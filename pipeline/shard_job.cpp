#include "pipeline/shard_job.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "kernels/user/user_kernel.hpp"
#include "pipeline/fingerprint.hpp"

namespace framefuse {
namespace {

bool is_recursive(const FilterSpec& filter) {
  return filter.type->is_recursive != nullptr && filter.type->is_recursive(filter);
}

/// Packets give the time of a picture for certain, but not its number: some may not decode.
bool may_read_frame_number(const FilterSpec& filter) {
  const auto names = [&](const char* word) { return filter.kernel->code.find(word) != std::string::npos; };
  return filter.kernel && (names("frame") || names("random"));
}

io::LeadIn lead_in_for(const JobSettings& settings, const Route& route, const io::FileSink& sink) {
  constexpr int fields_history = 2;
  return {.pictures = route.facts.deinterlaced ? fields_history : 0,
          .all_count = settings.input.frames || sink.rounds_times() ||
                       std::ranges::any_of(settings.filters, may_read_frame_number),
          .all_matter = std::ranges::any_of(settings.filters, is_recursive)};
}

}  // namespace

ShardJob::ShardJob(const JobSettings& settings, io::FileSource& source, Route& route, io::FileSink& sink)
    : whole_(source),
      obstacle_(source.can_read_again() ? sink.split_obstacle() : "the input can be read only once"),
      survey_(source.can_read_again() ? source.survey() : io::Survey()),
      plan_(io::plan_shard(obstacle_.empty() ? survey_ : io::Survey(), settings.pipeline.shard.value(),
                           lead_in_for(settings, route, sink))),
      source_(route.filtered, plan_, route.facts.double_rate) {
  if (plan_.decode_from) source.decode_from(*plan_.decode_from);
  const Fingerprint job =
      fingerprint_of_settings(settings.input, fingerprint_of_filters(settings.filters), settings.output);
  // The same packets show other pictures in a container with other tags.
  const io::VideoInfo& info = source.info();
  const std::string input =
      fmt::format("{} {} {:d}{:d}{:d}", survey_.fingerprint, to_string(info.type), info.orientation.flip_x,
                  info.orientation.flip_y, info.orientation.transpose);
  sink.make_part({plan_.shard, plan_.used, input, std::to_string(job), plan_.cuts}, source);
}

double ShardJob::seconds_at(std::int64_t time) const {
  return time == io::ShardPlan::start ? 0 : whole_.seconds_at(time);
}

std::optional<double> ShardJob::fraction(double time) const {
  if (survey_.times.empty()) return std::nullopt;
  const double first = seconds_at(plan_.decode_from.value_or(io::ShardPlan::start));
  const double last = seconds_at(std::min(plan_.until, survey_.times.back()));
  return last > first ? std::clamp((time - first) / (last - first), 0.0, 1.0) : 0;
}

std::string ShardJob::name() const { return fmt::format("part {}/{}", plan_.shard.index, plan_.shard.count); }

std::vector<std::string> ShardJob::describe() const {
  const std::string cause = obstacle_.empty() ? "the video is short" : obstacle_;
  if (plan_.is_empty())
    return {fmt::format("it is empty and still needed: parts up to {} hold everything, since {}", plan_.used,
                        cause)};
  std::vector<std::string> lines{fmt::format(
      "pictures from {:.3f} s to {}{}", seconds_at(plan_.from),
      plan_.has_tracks() ? "the end, and all other tracks" : fmt::format("{:.3f} s", seconds_at(plan_.until)),
      plan_.has_tracks() && plan_.used < plan_.shard.count ? "; later parts are empty, since " + cause : "")};
  if (plan_.shard.index == 1) return lines;
  if (plan_.lead_in.all_matter) {
    lines.emplace_back("filtered from the start, since a filter remembers all earlier pictures");
  } else if (plan_.decode_from) {
    lines.push_back(fmt::format("decoded from the keyframe at {:.3f} s", seconds_at(*plan_.decode_from)));
  } else {
    lines.emplace_back(plan_.lead_in.all_count
                           ? "decoded from the start, since the earlier pictures must be counted"
                           : "decoded from the start, since no later keyframe before it is safe");
  }
  return lines;
}

void check_shard(const JobSettings& settings) {
  if (!settings.pipeline.shard) return;
  if (settings.input.live) throw ConfigError("--shard divides a file; a live input has no parts");
  if (settings.pipeline.watch)
    throw ConfigError("--shard cannot go with --watch or --preview: all parts need the same filters");
}

}  // namespace framefuse
