#pragma once

#include <algorithm>
#include <atomic>
#include <exception>
#include <mutex>

#include "io/decode/gpu_jpeg_decoder.hpp"
#include "io/decode/nvdec.hpp"
#include "io/libav_versions.hpp"

namespace framefuse::io {

/// Decodes a video stream, straight into slots where the codec and the pixel format allow it.
class VideoDecoder {
 public:
  struct Setup {
    bool low_delay = false;  ///< Threads share each picture rather than holding one each.
    int threads = 0;         ///< 0 for every core.
    /// Decodes there, for JPEG or a stream with no `nvdec_obstacle`. What the card refuses is decoded in
    /// software.
    std::shared_ptr<Gpu> gpu{};
    bool starts_midway = false;  ///< So it cannot have learned how far the pictures are reordered.
  };

  VideoDecoder(const AVStream& stream, const Setup& setup, FrameMemory& memory);

  /// From now on a half-drawn JPEG is counted and not delivered: the rest of it is an older picture.
  void skip_damaged_jpeg() { skips_damage_ = context_->codec_id == AV_CODEC_ID_MJPEG; }

  /// Call only after `receive` has given nothing. Null ends the stream.
  void send(const AVPacket* packet);
  /// The next picture, or null where it needs a packet or has `ended`. Skips what does not decode.
  FramePtr receive();
  [[nodiscard]] bool ended() const { return ended_; }
  /// Forgets all packets so far, and takes new ones even after the end.
  void restart();

  [[nodiscard]] std::int64_t damaged() const { return std::max<std::int64_t>(damaged_, logged_damage_); }
  void forget_damage() { damaged_ = logged_damage_ = 0; }
  /// The cause of the last failure to decode; may be empty.
  [[nodiscard]] const std::string& last_failure() const { return last_failure_; }
  [[nodiscard]] const AVCodecContext& context() const { return *context_; }
  /// For example "h264, 3 frame threads".
  [[nodiscard]] std::string describe() const;
  /// Why a decoder with a GPU has last had to use software; may be empty.
  [[nodiscard]] std::string refusal() const;

 private:
  static int allocate(AVCodecContext* context, AVFrame* frame, int flags) noexcept;
  static void hear(const AVCodecContext& codec, std::string_view line);
  void note_failure(int code);
  FramePtr cropped(FramePtr picture) const;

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
  std::optional<Nvdec> nvdec_;
  std::optional<GpuJpegDecoder> gpu_jpeg_;
  FramePtr jpeg_;  ///< Decoded on the GPU, and not yet received.
  bool jpeg_refused_ = false;
  CodecPtr context_;  ///< Last, so that those threads end first.
};

/// Whether a VP8 or VP9 stream says that alpha may travel beside its pictures.
bool declares_webm_alpha(const AVStream& stream);

/// For example "h264, 3 frame threads".
std::string describe_codec(const AVCodecContext& context);

}  // namespace framefuse::io
