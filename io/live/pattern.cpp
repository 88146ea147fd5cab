#include "io/live/pattern.hpp"

#include <fmt/format.h>

#include <cstring>
#include <mutex>

#include "framefuse/error.hpp"
#include "io/live/camera_mode.hpp"
#include "io/media.hpp"
#include "io/pixel_format.hpp"
#include "io/slot_frame.hpp"

namespace framefuse::io {
namespace {

using Yuv = std::array<int, 3>;
/// White, yellow, cyan, green, magenta, red, blue and black at 75%, in BT.709.
constexpr std::array<Yuv, 8> bars{{{180, 128, 128},
                                   {168, 44, 136},
                                   {145, 147, 44},
                                   {133, 63, 52},
                                   {63, 193, 204},
                                   {51, 109, 212},
                                   {28, 212, 120},
                                   {16, 128, 128}}};

/// One row of each plane.
using Rows = std::array<std::vector<std::uint8_t>, 4>;

Rows paint_rows(const PixelFormat& format, int width, const auto& colour_at) {
  Rows rows;
  for (int plane = 0; plane < format.plane_count(); ++plane)
    rows.at(plane).resize(format.row_bytes(plane, width));
  for (int x = 0; x < width; ++x) {
    for (int channel = 0; channel < 3; ++channel) {
      const Component& place = format.components.at(channel);
      const int sample = channel == 0 ? x : x >> format.chroma_shift_x;
      rows.at(place.plane).at(place.offset + sample * place.step) = colour_at(x).at(channel);
    }
  }
  return rows;
}

/// Frames whose bars are painted. A camera costs the processor nothing to fill, and the pattern nearly so.
class Canvases {
 public:
  std::optional<Frame> take() {
    const std::lock_guard lock(mutex_);
    if (free_.empty()) return std::nullopt;
    Frame frame = std::move(free_.back());
    free_.pop_back();
    return frame;
  }

  void put_back(Frame frame) {
    const std::lock_guard lock(mutex_);
    free_.push_back(std::move(frame));
  }

 private:
  std::mutex mutex_;
  std::vector<Frame> free_;
};

ImageType pattern_type(const InputSettings& settings) {
  const CameraFormat& format = camera_format(settings.format.empty() ? "yuv420p" : settings.format);
  const PixelFormat* layout = find_pixel_format(format.layout);
  if (layout == nullptr || layout->model != ColourModel::yuv)
    throw ConfigError(fmt::format("input.format: the pattern is raw YUV, so it cannot be {}.", format.name));
  const PictureSize size = settings.size.value_or(PictureSize{1280, 720});
  return {size.width, size.height, layout, {}};
}

class Pattern : public VideoSource {
 public:
  Pattern(const InputSettings& settings, FrameMemory& memory)
      : memory_(memory),
        info_{.type = pattern_type(settings), .orientation = {}, .duration = {}},
        media_(device_media(info_.type, AV_CODEC_ID_RAWVIDEO, settings.rate.value_or(usual_camera_rate))) {
    const int width = info_.type.width;
    bars_ =
        paint_rows(*info_.type.format, width, [&](int x) { return bars.at(x * std::ssize(bars) / width); });
    ramp_ = paint_rows(*info_.type.format, 2 * width + 2, [&](int x) {
      return Yuv{16 + 219 * (x % width) / width, 128, 128};
    });
  }

  std::optional<Frame> read() override {
    const ImageType& type = info_.type;
    const PixelFormat& format = *type.format;
    const std::optional<Frame> used = canvases_->take();
    Frame frame = used ? *used : view_of(*make_slot_frame(type, memory_), type);
    frame.claim = {nullptr, [canvases = canvases_, frame](void*) { canvases->put_back(frame); }};
    const int shift = static_cast<int>(count_ * (type.width / 256 + 1) * 2 % type.width) & ~1;
    for (int index = 0; index < format.plane_count(); ++index) {
      const Plane& plane = frame.image.value().planes.at(index);
      const int rows = format.rows(index, type.height);
      const std::uint8_t* ramp = ramp_.at(index).data() + format.row_bytes(index, shift);
      const int bar_rows = rows - rows / 8;
      for (int y = used ? bar_rows : 0; y < rows; ++y) {
        std::memcpy(static_cast<std::byte*>(plane.data) + y * plane.pitch,
                    y < bar_rows ? bars_.at(index).data() : ramp, bars_.at(index).size());
      }
    }
    const AVRational period = av_inv_q(media_.frame_rate);
    frame.baggage = std::make_shared<Baggage>();
    frame.baggage->pts = av_rescale_q(count_++, period, live_time_base);
    frame.baggage->duration = av_rescale_q(1, period, live_time_base);
    return frame;
  }

  [[nodiscard]] const VideoInfo& info() const override { return info_; }
  [[nodiscard]] const Media& media() const override { return media_; }
  [[nodiscard]] std::vector<std::string> describe() const override {
    return {fmt::format("the built-in pattern at {:g} fps", av_q2d(media_.frame_rate))};
  }

 private:
  FrameMemory& memory_;
  VideoInfo info_;
  Media media_;
  std::shared_ptr<Canvases> canvases_ = std::make_shared<Canvases>();
  Rows bars_;
  Rows ramp_;  ///< Twice over, so that any shift of it fills a row.
  std::int64_t count_ = 0;
};

}  // namespace

std::unique_ptr<VideoSource> open_pattern(const InputSettings& settings, FrameMemory& memory) {
  return std::make_unique<Pattern>(settings, memory);
}

}  // namespace framefuse::io
