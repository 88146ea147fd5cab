#pragma once

#include <chrono>
#include <optional>

#include "io/encode/encoder.hpp"
#include "io/encode/worker.hpp"
#include "io/libav_versions.hpp"

namespace framefuse::io {

/// One open encoder of libav. A slow one may spend seconds on a picture, or on closing; after the grace it
/// is left to finish by itself.
class StoppableEncoder : public Encoder {
 public:
  StoppableEncoder(EncoderPtr encoder, std::stop_token stop);
  ~StoppableEncoder() override;

  [[nodiscard]] const AVCodecContext& context() const override { return *context_; }
  std::vector<PacketPtr> encode(FramePtr picture) override;
  std::vector<PacketPtr> drain() override;
  void hurry() override;
  [[nodiscard]] bool gave_up() const override { return gave_up_; }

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
