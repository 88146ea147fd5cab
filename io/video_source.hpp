#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "io/frame.hpp"
#include "kernels/orientation.hpp"

namespace framefuse::io {

struct Media;

struct VideoInfo {
  ImageType type;  ///< As stored. Its colour is how players read it, tagged or not.
  Orientation orientation;
  bool still = false;
  bool interlaced = false;
  std::optional<double> duration;    ///< Seconds that will be read.
  std::optional<double> pictures{};  ///< About how many will be read.
  bool suits_a_gpu = false;          ///< One would decode it.
};

/// A source that can tell a sink what it will deliver.
class VideoSource : public Source {
 public:
  [[nodiscard]] virtual const VideoInfo& info() const = 0;
  /// For sinks. Does not change while the source is read.
  [[nodiscard]] virtual const Media& media() const = 0;
  /// Lines for `explain`.
  [[nodiscard]] virtual std::vector<std::string> describe() const = 0;
  /// Packets and pictures so far that could not be read whole. Safe to call from any thread.
  [[nodiscard]] virtual std::int64_t damaged() const { return 0; }
  /// Pictures so far that a device took and `read` did not deliver. Safe to call from any thread.
  [[nodiscard]] virtual std::int64_t dropped() const { return 0; }
};

}  // namespace framefuse::io
