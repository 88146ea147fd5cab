#pragma once

#include <chrono>
#include <optional>
#include <vector>

#include "io/libav_versions.hpp"
#include "io/worker.hpp"

namespace framefuse::io {

/// An open encoder that no call waits for beyond a short grace after a stop. A slow encoder may spend
/// seconds on one picture, or on closing; it is then left to finish by itself.
class StoppableEncoder {
 public:
  StoppableEncoder(EncoderPtr encoder, std::stop_token stop);
  StoppableEncoder(const StoppableEncoder&) = delete;
  StoppableEncoder& operator=(const StoppableEncoder&) = delete;
  ~StoppableEncoder();

  /// Only for what was set before it opened.
  [[nodiscard]] const AVCodecContext& context() const { return *context_; }

  /// Returns the packets that are ready.
  std::vector<PacketPtr> encode(FramePtr picture);
  /// After the last picture: some of the packets that it still holds; none at the end.
  std::vector<PacketPtr> drain();

  /// Starts the grace, as a stop does.
  void hurry();
  /// Whether the grace has run out, and pictures may have been lost.
  [[nodiscard]] bool gave_up() const { return gave_up_; }

 private:
  bool is_late();
  std::vector<PacketPtr> exchange(FramePtr picture, bool send);

  std::stop_token stop_;
  std::optional<std::chrono::steady_clock::time_point> deadline_;
  bool draining_ = false;
  bool gave_up_ = false;
  std::shared_ptr<AVCodecContext> context_;
  Worker worker_;
};

}  // namespace framefuse::io
