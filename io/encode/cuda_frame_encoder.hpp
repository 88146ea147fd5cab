#pragma once

#include "io/cuda_device.hpp"
#include "io/encode/encoder.hpp"

namespace framefuse::io {

/// Makes an encoder that is not yet open, such as NVENC, take its frames on the GPU. Leaves it as it is
/// where libav has no such frames of its pixel format.
void take_cuda_frames(AVCodecContext& encoder, Gpu& gpu);

/// Gives pictures to such an encoder. They are copied into libav's own GPU memory, since NVENC wants a
/// certain layout and registers each buffer that it meets.
class CudaFrameEncoder : public Encoder {
 public:
  CudaFrameEncoder(std::unique_ptr<Encoder> encoder, Gpu& gpu)
      : lane_(gpu.take_lane()), encoder_(std::move(encoder)) {}

  [[nodiscard]] const AVCodecContext& context() const override { return encoder_->context(); }
  /// Takes pictures in the ring or on the GPU.
  std::vector<PacketPtr> encode(FramePtr picture) override;
  std::vector<PacketPtr> drain() override { return encoder_->drain(); }
  void hurry() override { encoder_->hurry(); }
  [[nodiscard]] bool gave_up() const override { return encoder_->gave_up(); }

 private:
  std::shared_ptr<GpuLane> lane_;
  std::unique_ptr<Encoder> encoder_;
};

}  // namespace framefuse::io
