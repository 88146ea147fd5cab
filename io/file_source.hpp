#pragma once

#include <cstdint>
#include <memory>
#include <optional>
#include <stop_token>
#include <string>
#include <vector>

#include "io/parts/shard_plan.hpp"
#include "io/settings.hpp"
#include "io/video_source.hpp"

namespace framefuse::io {

/// The pictures of a file, a pipe or a URL, with its other tracks as their baggage.
class FileSource : public VideoSource {
 public:
  /// Opens the input and decodes its first picture. Throws Error where there is none, also after a stop.
  FileSource(const InputSettings& settings, FrameMemory& memory, const std::stop_token& stop);
  ~FileSource() override;

  std::optional<Frame> read() override;

  [[nodiscard]] const VideoInfo& info() const override;
  [[nodiscard]] std::int64_t damaged() const override;
  [[nodiscard]] std::vector<std::string> describe() const override;
  [[nodiscard]] const Media& media() const override;
  /// Tracks that appeared too late for the output. Once `read` has given nothing.
  [[nodiscard]] const std::vector<std::string>& late_losses() const;

  /// Whether the input is a file, which the next two need. Those come before the first `read`.
  [[nodiscard]] bool can_read_again() const;
  /// Reads all its packets once.
  [[nodiscard]] Survey survey() const;
  /// The pictures then start at a split point of the survey. The other tracks stay whole.
  void decode_from(std::int64_t time);
  /// `Frame::time` for a time of the survey.
  [[nodiscard]] double seconds_at(std::int64_t time) const;

 private:
  class State;
  std::unique_ptr<State> state_;
};

}  // namespace framefuse::io
