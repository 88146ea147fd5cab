extern "C" {
#include <libavutil/hwcontext.h>
}

#include <gtest/gtest.h>

#include <random>

#include "io/encode/cuda_frame_encoder.hpp"
#include "io/pixel_format.hpp"
#include "io/slot_frame.hpp"
#include "pipeline/chosen_backend.hpp"
#include "pipeline/ring.hpp"
#include "tests/support/backends.hpp"

namespace framefuse {
namespace {

/// Stands in for NVENC, which not every card has: it fetches each frame as libav lays it out.
class FetchingEncoder : public io::Encoder {
 public:
  FetchingEncoder(const AVCodecContext& context, io::FramePtr& fetched)
      : context_(context), fetched_(fetched) {}

  [[nodiscard]] const AVCodecContext& context() const override { return context_; }
  std::vector<io::PacketPtr> encode(io::FramePtr picture) override {
    EXPECT_EQ(picture->format, AV_PIX_FMT_CUDA);
    fetched_ = io::make_frame();
    io::check(av_hwframe_transfer_data(fetched_.get(), picture.get(), 0), "fetch");
    fetched_->pts = picture->pts;
    return {};
  }
  std::vector<io::PacketPtr> drain() override { return {}; }
  void hurry() override {}
  [[nodiscard]] bool gave_up() const override { return false; }

 private:
  const AVCodecContext& context_;
  io::FramePtr& fetched_;
};

std::vector<std::uint8_t> samples_of(const AVFrame& frame) {
  const Image image = io::image_of(frame);
  const PixelFormat& format = *image.type.format;
  std::vector<std::uint8_t> samples;
  for (int plane = 0; plane < format.plane_count(); ++plane) {
    for (std::ptrdiff_t y = 0; y < format.rows(plane, frame.height); ++y) {
      std::copy_n(frame.data[plane] + y * frame.linesize[plane], format.row_bytes(plane, frame.width),
                  std::back_inserter(samples));
    }
  }
  return samples;
}

TEST(GpuCodecs, AnEncoderOnTheGpuGetsEverySample) {
  FRAMEFUSE_SKIP_WITHOUT("cuda");
  const std::shared_ptr<io::Gpu> gpu = choose_backend({}).codecs;
  Ring ring;
  std::mt19937 random(1);
  for (const char* name : {"yuv420p", "nv12", "p010", "yuv444p"}) {
    const ImageType type{322, 182, find_pixel_format(name), {}};
    const io::FramePtr picture = io::make_slot_frame(type, ring);
    std::generate_n(picture->buf[0]->data, picture->buf[0]->size, std::ref(random));
    picture->pts = 7;
    const io::CodecPtr context = io::make_codec(nullptr);
    context->width = type.width;
    context->height = type.height;
    context->pix_fmt = io::libav_format(*type.format);
    io::take_cuda_frames(*context, *gpu);

    io::FramePtr fetched;
    io::CudaFrameEncoder encoder(std::make_unique<FetchingEncoder>(*context, fetched), *gpu);
    encoder.encode(io::copy_to(*gpu, *picture, *gpu->take_lane()));
    EXPECT_EQ(samples_of(*fetched), samples_of(*picture)) << name;
    EXPECT_EQ(fetched->pts, 7);
  }
}

}  // namespace
}  // namespace framefuse
