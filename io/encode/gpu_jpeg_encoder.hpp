#pragma once

#include <deque>
#include <future>

#include "io/encode/encoder.hpp"
#include "io/gpu.hpp"
#include "io/libav_versions.hpp"

namespace framefuse::io {

/// Encodes JPEG with nvJPEG. libavcodec encodes one block with the same settings, and the pictures take
/// their quantisation tables and their metadata from it; so `q` gives the same steps on both.
class GpuJpegEncoder : public Encoder {
 public:
  /// Why a context of libavcodec's `mjpeg`, with its options set, is left to libavcodec; may be empty.
  static std::string obstacle(const AVCodecContext& settings, Gpu& gpu);

  /// Both have the same options and are not open. Up to `at_once` pictures are encoded together; with 1,
  /// each packet comes with its picture.
  GpuJpegEncoder(EncoderPtr settings, EncoderPtr model, std::shared_ptr<Gpu> gpu, int at_once);

  [[nodiscard]] const AVCodecContext& context() const override { return *settings_; }
  /// Takes pictures in the ring or on the GPU.
  std::vector<PacketPtr> encode(FramePtr picture) override;
  std::vector<PacketPtr> drain() override { return collect(0); }
  void hurry() override {}
  [[nodiscard]] bool gave_up() const override { return false; }

 private:
  [[nodiscard]] PacketPtr encode_now(const AVFrame& picture) const;
  std::vector<PacketPtr> collect(std::size_t left_running);

  EncoderPtr settings_;
  EncoderPtr model_encoder_;
  std::shared_ptr<Gpu> gpu_;
  std::size_t at_once_;
  bool optimal_tables_ = false;
  std::vector<std::uint8_t> model_;
  std::deque<std::future<PacketPtr>> running_;  ///< Last, since they use the rest.
};

}  // namespace framefuse::io
