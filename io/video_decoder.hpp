#pragma once

#include <algorithm>
#include <atomic>
#include <exception>
#include <mutex>

#include "io/frame.hpp"
#include "io/libav_versions.hpp"

namespace framefuse::io {

/// Decodes a video stream, straight into slots where the codec and the pixel format allow it.
class VideoDecoder {
 public:
  /// With `low_delay`, threads share each picture rather than holding one each.
  VideoDecoder(const AVStream& stream, bool low_delay, FrameMemory& memory, int cores = 0);

  /// From now on a half-drawn JPEG is counted and not delivered: the rest of it is an older picture.
  void skip_damaged_jpeg() { skips_damage_ = context_->codec_id == AV_CODEC_ID_MJPEG; }

  /// Call only after `receive` has given nothing. Null ends the stream.
  void send(const AVPacket* packet);
  /// The next picture, or null where it needs a packet or has `ended`. Skips what does not decode.
  FramePtr receive();
  [[nodiscard]] bool ended() const { return ended_; }

  [[nodiscard]] std::int64_t damaged() const { return std::max<std::int64_t>(damaged_, logged_damage_); }
  void forget_damage() { damaged_ = logged_damage_ = 0; }
  /// The cause of the last failure to decode; may be empty.
  [[nodiscard]] const std::string& last_failure() const { return last_failure_; }
  [[nodiscard]] const AVCodecContext& context() const { return *context_; }

 private:
  static int allocate(AVCodecContext* context, AVFrame* frame, int flags) noexcept;
  static void hear(const AVCodecContext& codec, std::string_view line);
  void note_failure(int code);

  FrameMemory& memory_;
  Crop crop_;
  bool draining_ = false;
  bool ended_ = false;
  bool skips_damage_ = false;
  std::int64_t logged_before_packet_ = 0;
  std::atomic<std::int64_t> damaged_ = 0;
  std::atomic<std::int64_t> logged_damage_ = 0;  ///< Mostly the same pictures again.
  std::string last_failure_;
  std::mutex allocation_mutex_;
  std::exception_ptr allocation_error_;  ///< Thrown on one of the codec's threads.
  CodecPtr context_;                     ///< Last, so that those threads end first.
};

/// Whether a VP8 or VP9 stream says that alpha may travel beside its pictures.
bool declares_webm_alpha(const AVStream& stream);

/// For example "h264, 3 frame threads".
std::string describe_codec(const AVCodecContext& context);

}  // namespace framefuse::io
