#pragma once

#include <stop_token>

#include "io/settings.hpp"
#include "io/video_source.hpp"

namespace framefuse::io {

/// A camera, a stream, or a file, pipe or pattern played as a camera. It outlasts its connections: every
/// frame has the type of the first, and times keep rising. All but `read` may be called from any thread.
class LiveSource : public VideoSource {
 public:
  /// Opens the input and waits for its first picture. Throws Error where there is none, also after a stop.
  LiveSource(const InputSettings& settings, FrameMemory& memory, std::stop_token stop);
  ~LiveSource() override;

  /// The next picture, with its `arrival`, once it is due; or the sound that follows a file's last picture.
  /// Waits through an outage.
  std::optional<Frame> read() override;

  /// Plays a file on from `seconds` after its start (`input.start`). Other inputs ignore it.
  void seek(double seconds);
  [[nodiscard]] bool can_seek() const;
  /// The last picture's place in the file, as `seek` counts. The file's length is in `info`.
  [[nodiscard]] double position() const;
  /// While it is not wanted, a camera with `on_demand` is closed.
  void set_wanted(bool wanted);

  /// Whether pictures may stop coming and later come again: a camera's or a stream's.
  [[nodiscard]] bool can_lose_signal() const;
  /// Baggage, and no picture, for this moment: what a placeholder travels with.
  [[nodiscard]] Frame filler();
  /// Adds what the microphone has heard since the last call, also to a frame that has nothing yet. From one
  /// thread at a time.
  void add_sound(Frame& frame);
  [[nodiscard]] bool has_microphone() const;

  [[nodiscard]] double frame_rate() const;
  [[nodiscard]] std::int64_t reconnections() const;
  [[nodiscard]] const VideoInfo& info() const override;
  [[nodiscard]] const Media& media() const override;
  [[nodiscard]] std::vector<std::string> describe() const override;
  [[nodiscard]] std::int64_t damaged() const override;
  [[nodiscard]] std::int64_t dropped() const override;

 private:
  struct State;
  std::unique_ptr<State> state_;
};

}  // namespace framefuse::io
