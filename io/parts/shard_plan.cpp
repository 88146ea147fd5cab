#include "io/parts/shard_plan.hpp"

extern "C" {
#include <libavutil/hash.h>
}

#include <algorithm>
#include <array>

#include "io/decode/cut_reader.hpp"
#include "io/decode/split_points.hpp"
#include "io/encode/stitcher.hpp"

namespace framefuse::io {
namespace {

class Hash {
 public:
  Hash() {
    AVHashContext* made = nullptr;
    check(av_hash_alloc(&made, "murmur3"), "Cannot take a fingerprint");
    context_.reset(made);
    av_hash_init(made);
  }
  void add(const AVPacket& packet) { av_hash_update(context_.get(), packet.data, packet.size); }
  void add(std::int64_t number) {
    const std::string text = std::to_string(number) + ' ';
    av_hash_update(context_.get(), reinterpret_cast<const std::uint8_t*>(text.data()), text.size());
  }
  std::string finish() {
    std::array<std::uint8_t, 2 * AV_HASH_MAX_SIZE + 1> text{};
    av_hash_final_hex(context_.get(), text.data(), text.size());
    return reinterpret_cast<const char*>(text.data());
  }

 private:
  LibavPtr<AVHashContext, av_hash_freep> context_;
};

/// Each field of a frame may have a packet of its own.
constexpr int most_reordered_packets = 2 * most_reordering;

/// Sorts the packets' times, and notices those that a reader or an encoder would have to mend.
class TimeOrder {
 public:
  /// Matroska counts milliseconds, and deinterlacing may halve a gap.
  explicit TimeOrder(AVRational time_base)
      : least_gap_(av_rescale_q_rnd(2, {1, 1000}, time_base, AV_ROUND_UP)) {}

  /// False for a time that is missing, too near another, or further out of order than a decoder puts right.
  bool add(std::int64_t time, Split split) {
    if (time == AV_NOPTS_VALUE || time < last_closed_split_) return false;
    const auto next = std::ranges::upper_bound(times_, time);
    if (times_.end() - next > (split == Split::none ? most_reordered_packets : 0)) return false;
    if (next != times_.end() && av_sat_sub64(*next, time) < least_gap_) return false;
    if (next != times_.begin() && av_sat_sub64(time, *std::prev(next)) < least_gap_) return false;
    times_.insert(next, time);
    if (split == Split::closed) last_closed_split_ = time;
    return true;
  }

 private:
  std::int64_t least_gap_;
  std::int64_t last_closed_split_ = ShardPlan::start;
  std::vector<std::int64_t> times_;
};

std::ptrdiff_t index_of(const Survey& survey, std::int64_t time) {
  return std::ranges::lower_bound(survey.times, time) - survey.times.begin();
}

/// The time at which `parts_before` of `used` parts have ended: a split point if one is near.
std::int64_t cut_after(const Survey& survey, int parts_before, int used) {
  if (parts_before == 0) return ShardPlan::start;
  if (parts_before >= used) return ShardPlan::end;
  const std::ptrdiff_t even = std::ssize(survey.times) * parts_before / used;
  std::int64_t cut = survey.times.at(even);
  std::ptrdiff_t distance = std::ssize(survey.times) / used / 4;
  const auto later = std::ranges::lower_bound(survey.splits, cut);
  const auto earlier = later == survey.splits.begin() ? later : std::prev(later);
  for (auto split = earlier; split != survey.splits.end() && split <= later; ++split) {
    if (const std::ptrdiff_t off = std::abs(index_of(survey, *split) - even); off <= distance) {
      distance = off;
      cut = *split;
    }
  }
  return cut;
}

}  // namespace

Survey survey_packets(CutReader& reader, std::int64_t first_time, std::optional<std::int64_t> frames) {
  const AVStream& video = reader.video();
  const bool untimed = reader.counts_pictures();
  SplitPoints split_points(video, untimed);
  TimeOrder order(video.time_base);
  PictureClock clock = reader.clock();
  Hash hash;
  Survey survey;
  survey.is_exact = !untimed;
  std::vector<std::int64_t> estimates;
  const auto is_read = [&](std::int64_t time) { return time >= first_time && !reader.is_past_end(time); };

  // Some packets past the end may still play before it.
  for (std::ptrdiff_t past_end = 0; past_end < most_reordered_packets;) {
    const PacketPtr packet = reader.next_packet();
    if (!packet) break;
    hash.add(*packet);
    if (packet->stream_index != video.index || packet->size == 0) continue;
    hash.add(packet->pts);
    const Split split = split_points.next(*packet);
    survey.is_exact = survey.is_exact && order.add(packet->pts, split);
    const std::int64_t estimate = clock.next(untimed ? AV_NOPTS_VALUE : packet->dts, packet->duration).pts;
    if ((packet->flags & AV_PKT_FLAG_DISCARD) != 0) continue;
    if (is_read(estimate)) estimates.push_back(estimate);
    if (survey.is_exact && is_read(packet->pts)) {
      survey.times.push_back(packet->pts);
      if (split != Split::none) survey.splits.push_back(packet->pts);
    }
    if (reader.is_past_end(estimate) || (frames && std::ssize(estimates) >= *frames)) ++past_end;
  }
  if (!survey.is_exact) {
    survey.times = std::move(estimates);
    survey.splits.clear();
  }
  std::ranges::sort(survey.times);
  if (frames && std::ssize(survey.times) > *frames) survey.times.resize(*frames);
  std::erase_if(survey.splits, [&](std::int64_t split) { return split > survey.times.back(); });
  survey.fingerprint = hash.finish();
  return survey;
}

ShardPlan plan_shard(const Survey& survey, Shard shard, LeadIn lead_in) {
  ShardPlan plan;
  plan.shard = shard;
  plan.lead_in = lead_in;
  constexpr std::ptrdiff_t shortest_part = 2 * std::ptrdiff_t{Stitcher::shortest_first_run};
  plan.used =
      static_cast<int>(std::clamp<std::ptrdiff_t>(std::ssize(survey.times) / shortest_part, 1, shard.count));
  plan.from = cut_after(survey, shard.index - 1, plan.used);
  plan.until = cut_after(survey, shard.index, plan.used);
  plan.least_in_first = survey.is_exact ? 0 : Stitcher::shortest_first_run;
  Hash cuts;
  for (int before = 0; before < plan.used; ++before) cuts.add(cut_after(survey, before, plan.used));
  plan.cuts = cuts.finish();

  if (lead_in.all_count || lead_in.all_matter || shard.index == 1 || plan.is_empty()) return plan;
  const std::ptrdiff_t needed = index_of(survey, plan.from) - lead_in.pictures;
  const auto after =
      std::ranges::upper_bound(survey.splits, survey.times.at(std::max<std::ptrdiff_t>(needed, 0)));
  if (after != survey.splits.begin() && index_of(survey, *std::prev(after)) > 0) {
    plan.decode_from = *std::prev(after);
    plan.pictures_before = index_of(survey, *std::prev(after));
  }
  return plan;
}

}  // namespace framefuse::io
