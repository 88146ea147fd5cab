#include "pipeline/job_remote.hpp"

#include "config/values.hpp"
#include "io/snapshot.hpp"

namespace framefuse {
namespace {

constexpr int longest_side = 1280;

Knob::Kind knob_kind(Parameter::Kind kind) {
  switch (kind) {
    case Parameter::Kind::number:
    case Parameter::Kind::time:
      return Knob::Kind::number;
    case Parameter::Kind::integer:
      return Knob::Kind::integer;
    case Parameter::Kind::boolean:
      return Knob::Kind::boolean;
    case Parameter::Kind::choice:
      return Knob::Kind::choice;
    case Parameter::Kind::path:
    case Parameter::Kind::image:
      return Knob::Kind::path;
    default:
      return Knob::Kind::text;
  }
}

FilterKnobs knobs_of(const FilterSpec& filter) {
  FilterKnobs result{filter.name, filter.type->name, filter.type->help, {}};
  for (const Parameter& p : filter.parameters) {
    result.knobs.push_back({p.name, knob_kind(p.kind), p.help, config::value_text(filter.values.at(p.name)),
                            config::value_text(p.initial), p.minimum, p.maximum, p.choices});
  }
  for (Knob& knob : std::span(result.knobs).last(filter.scope_keys + 1)) knob.limits = knob.key != "enabled";
  return result;
}

}  // namespace

JobRemote::JobRemote(Parts parts, const JobControl& control)
    : parts_(std::move(parts)), attached_(control.attach ? control.attach(*this) : nullptr) {}

void JobRemote::note(const Progress& progress) {
  const std::lock_guard lock(progress_mutex_);
  progress_ = progress;
}

Progress JobRemote::progress() const {
  const std::lock_guard lock(progress_mutex_);
  return progress_;
}

Tuning JobRemote::tuning() const {
  const Reloader::Status status = parts_.reloader.status();
  Tuning tuning{{}, parts_.reloader.file(), status.unsaved, status.error};
  for (const FilterSpec& filter : status.filters) tuning.filters.push_back(knobs_of(filter));
  return tuning;
}

void JobRemote::set(const std::string& filter, const std::string& key, const std::string& value) {
  parts_.reloader.set(filter, key, value);
}

std::optional<Comparison> JobRemote::compare(std::chrono::milliseconds patience) {
  const std::optional<FrameTap::Pair> pair = parts_.tap.next(patience);
  if (!pair) return std::nullopt;
  const std::lock_guard lock(encoding_);
  return Comparison{jpeg_of(pair->before, parts_.orientation), jpeg_of(pair->after, {})};
}

std::string JobRemote::jpeg_of(const io::Frame& frame, Orientation orientation) {
  const io::Frame small = io::shrink(frame, longest_side, ring_, parts_.gpu.get());
  const ImageType& type = small.image->type;
  const io::Frame upright = orientation.transpose ? io::make_jpeg_frame(type.height, type.width, ring_)
                                                  : io::make_jpeg_frame(type.width, type.height, ring_);
  CompiledChain(backend_, {}, {type, upright.image->type, orientation}).run(*small.image, *upright.image, {});
  return io::encode_jpeg(upright, parts_.gpu);
}

void JobRemote::seek(double fraction) {
  if (!can_seek()) throw Error("only a file that plays in real time can seek.");
  if (!(fraction >= 0 && fraction <= 1)) throw Error("a place to seek to is a fraction from 0 to 1.");
  parts_.seek(fraction);
}

}  // namespace framefuse
