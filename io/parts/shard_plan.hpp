#pragma once

// Where the parts of a file start. Every shard works this out alone, from the same packets, and so alike.

#include <cstdint>
#include <limits>
#include <optional>
#include <string>
#include <vector>

#include "io/settings.hpp"

namespace framefuse::io {

class CutReader;

/// What an input's packets tell without being decoded. Times are those of its pictures, in their time base.
struct Survey {
  std::vector<std::int64_t> times;   ///< Rising; only estimates unless `is_exact`.
  std::vector<std::int64_t> splits;  ///< Those of `times` at which a decoder can start.
  bool is_exact = false;             ///< Each picture has its packet's time, whatever came before it.
  std::string fingerprint;           ///< Of the packets, and so the same for any copy of the file.
};

/// Uses `reader` up. `first_time` is that of the first picture that it would give.
Survey survey_packets(CutReader& reader, std::int64_t first_time, std::optional<std::int64_t> frames);

/// What must have happened to the earlier pictures for a part's first to come out as in one run.
struct LeadIn {
  int pictures = 0;         ///< So many go through the filters.
  bool all_count = false;   ///< All are decoded, for their number or their times.
  bool all_matter = false;  ///< All go through the filters.
};

/// One part: the pictures from `from` up to `until`.
struct ShardPlan {
  static constexpr std::int64_t start = std::numeric_limits<std::int64_t>::min();
  static constexpr std::int64_t end = std::numeric_limits<std::int64_t>::max();

  Shard shard;
  int used = 1;  ///< The later parts are empty. The last that is used also has the other tracks.
  std::int64_t from = start;
  std::int64_t until = end;
  /// The first part has at least so many pictures, whatever their times.
  std::int64_t least_in_first = 0;
  LeadIn lead_in;
  std::optional<std::int64_t> decode_from;  ///< A split point; absent for the start.
  std::int64_t pictures_before = 0;         ///< Before `decode_from`, by the count of packets.
  std::string cuts;                         ///< Tells this division of the input from others.

  [[nodiscard]] bool is_empty() const { return shard.index > used; }
  [[nodiscard]] bool has_tracks() const { return shard.index == used; }
};

/// An empty survey leaves everything to the first part.
ShardPlan plan_shard(const Survey& survey, Shard shard, LeadIn lead_in);

}  // namespace framefuse::io
