#pragma once

#include <filesystem>
#include <memory>
#include <stop_token>
#include <string>
#include <vector>

#include "io/frame.hpp"
#include "io/parts/part_label.hpp"
#include "io/settings.hpp"
#include "io/video_source.hpp"

namespace framefuse::io {

/// Encodes the frames of a VideoSource into a file, a pipe or a URL, with the source's other tracks.
/// A file gets its name only when it is complete; an unfinished sink leaves nothing behind. A live
/// recording has its name as soon as it plays.
class FileSink : public Sink {
 public:
  /// Chooses and checks everything, and touches no file. Throws ConfigError. With `needs_colour`, a gray
  /// source gets a colour format. `source` must outlive the sink.
  FileSink(const OutputSettings& settings, const VideoSource& source, bool needs_colour, FrameMemory& memory,
           const std::stop_token& stop);
  ~FileSink() override;

  /// The upright size, and the format and colour that the kernels must write.
  [[nodiscard]] const ImageType& type() const;

  /// Why the video cannot be encoded in parts; empty where it can.
  [[nodiscard]] const std::string& split_obstacle() const;
  /// Whether the encoder's clock is not the source's, so that a picture's time may depend on all before it.
  [[nodiscard]] bool rounds_times() const;
  /// Before `open`: the output becomes a part for `join_parts`, which is kept only when it is complete.
  /// `input`, which counts the damage, must outlive the sink.
  void make_part(PartLabel label, const VideoSource& input);

  /// Before the first `write`.
  void open();
  [[nodiscard]] Frame blank_frame(const Frame& source) const override;
  void write(Frame frame) override;

  /// Drains the encoders and gives the output its name, which it returns; empty for a pipe or a URL.
  /// A stop that comes first turns this into `finish_partial`.
  std::filesystem::path finish();
  /// Ends quickly, with what was done playable under a name that says it is partial. Empty where there is
  /// no such file.
  std::filesystem::path finish_partial();
  /// Whether `finish` has written everything, rather than being stopped.
  [[nodiscard]] bool complete() const;
  /// Packets of video so far, which after a stop may be fewer than the pictures. Not while `write` runs.
  [[nodiscard]] std::int64_t packets() const;

  /// What the input has and the output lacks, each with its reason. Not while `write` runs.
  [[nodiscard]] std::vector<std::string> left_out() const;
  /// Lines for `explain`.
  [[nodiscard]] std::vector<std::string> describe() const;

 private:
  class State;
  std::unique_ptr<State> state_;
};

}  // namespace framefuse::io
