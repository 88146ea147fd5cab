#pragma once

#include <atomic>
#include <optional>

#include "io/decode/transport_check.hpp"
#include "io/frame.hpp"
#include "io/local_file.hpp"
#include "io/settings.hpp"

namespace framefuse::io {

/// Opens an input, chooses its video stream and reads packets as they are stored.
class Demuxer {
 public:
  Demuxer(const InputSettings& settings, std::stop_token stop);

  /// Null at the end and after a stop. Skips what is damaged; throws where the device or network fails.
  PacketPtr read();
  /// Moves to the last keyframe but one before `time`, in microseconds, where the container can do so
  /// reliably. Otherwise reading goes on from where it was.
  void seek(std::int64_t time);

  [[nodiscard]] AVFormatContext& context() const { return *context_; }
  [[nodiscard]] AVStream& video() const { return *video_; }
  /// The input as messages call it.
  [[nodiscard]] const std::string& name() const { return name_; }
  [[nodiscard]] const std::vector<FileIdentity>& files() const { return files_; }
  [[nodiscard]] bool is_still() const { return still_; }
  [[nodiscard]] std::int64_t damaged() const { return damaged_; }
  /// When `read` last returned a packet of the video.
  [[nodiscard]] Clock::time_point last_arrival() const { return last_arrival_; }

 private:
  /// Whether the container is one of a comma-separated list.
  [[nodiscard]] bool is(const char* formats) const;
  std::string locate(const std::string& path, const AVInputFormat*& format, Dictionary& options);
  void probe_streams();
  /// For the demuxers that take a truncated file for a whole one.
  [[nodiscard]] bool ended_inside_a_picture() const;
  /// libav ends a sequence at a file that is empty or unreadable. Counts it; true where another follows.
  bool skip_numbered_file();
  /// Whether a track that is read has lost MPEG-TS packets, between the last call and `position`.
  bool lost_transport_packets(std::int64_t position);
  void choose_video(std::optional<int> index);

  std::stop_token stop_;
  std::string name_;
  std::vector<FileIdentity> files_;
  std::optional<TransportCheck> transport_;
  std::optional<LocalFile> file_;
  LibavPtr<AVFormatContext, avformat_close_input> context_;
  AVStream* video_ = nullptr;
  bool still_ = false;
  std::int64_t numbered_files_ = 0;
  std::int64_t packets_ = 0;  ///< So far, with those of numbered files that were skipped.
  std::int64_t end_of_last_packet_ = 0;
  Clock::time_point last_arrival_;
  std::atomic<std::int64_t> damaged_ = 0;
};

/// Throws where a picture is larger than the kernels take.
void check_picture_size(int width, int height);

}  // namespace framefuse::io
