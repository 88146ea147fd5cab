#pragma once

#include <stop_token>

#include "io/settings.hpp"
#include "io/video_source.hpp"

namespace framefuse::io {

/// An output of a live run. Making one chooses and checks everything, and writes nothing.
class LiveSink {
 public:
  virtual ~LiveSink() = default;

  /// What `write` takes. Like `blank_frame`, from any thread.
  [[nodiscard]] virtual const ImageType& type() const = 0;
  /// Pixels to fill, and nothing else.
  [[nodiscard]] virtual Frame blank_frame() const = 0;

  /// Waits for a reader or a server if there must be one. After a failure, a URL may be opened again.
  virtual void open() = 0;
  /// Other outputs share the pixels, so they are only read. A frame may have nothing but baggage.
  virtual void write(Frame frame) = 0;
  /// Returns the file that was written, if any.
  virtual std::filesystem::path finish() { return {}; }

  /// False only where it is known that nobody takes the frames. After `open`.
  [[nodiscard]] virtual bool is_watched() { return true; }
  [[nodiscard]] virtual std::vector<std::string> left_out() const { return {}; }
  /// Lines for `explain`.
  [[nodiscard]] virtual std::vector<std::string> describe() const { return {}; }
};

/// A virtual camera, a recording, a pipe or a network stream. `source` must outlive it, and `stop` ends its
/// waits. Throws ConfigError for wrong settings, and Error for a device that cannot be used.
std::unique_ptr<LiveSink> make_live_sink(const OutputSettings& settings, const VideoSource& source,
                                         FrameMemory& memory, std::stop_token stop);

}  // namespace framefuse::io
