#pragma once

#include <cstdint>
#include <memory>
#include <optional>
#include <stop_token>
#include <string>
#include <vector>

#include "io/frame.hpp"
#include "io/settings.hpp"
#include "kernels/orientation.hpp"

namespace framefuse::io {

struct Media;

struct VideoInfo {
  ImageType type;  ///< As stored. Its colour is how players read it, tagged or not.
  Orientation orientation;
  bool still = false;
  bool interlaced = false;
  std::optional<double> duration;  ///< Seconds that will be read.
};

/// The pictures of a file, a pipe or a URL, with its other tracks as their baggage.
class FileSource : public Source {
 public:
  /// Opens the input and decodes its first picture. Throws Error where there is none, also after a stop.
  FileSource(const InputSettings& settings, FrameMemory& memory, const std::stop_token& stop);
  ~FileSource() override;

  std::optional<Frame> read() override;

  [[nodiscard]] const VideoInfo& info() const;
  /// Packets and pictures so far that could not be read whole. Safe to call from any thread.
  [[nodiscard]] std::int64_t damaged() const;
  /// Lines for `explain`.
  [[nodiscard]] std::vector<std::string> describe() const;
  /// For sinks. Does not change while the source is read.
  [[nodiscard]] const Media& media() const;

 private:
  class State;
  std::unique_ptr<State> state_;
};

}  // namespace framefuse::io
