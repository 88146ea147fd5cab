#include "io/live/camera.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <utility>

#include "framefuse/error.hpp"
#include "io/decode/stream_decoder.hpp"
#include "io/live/capture_queue.hpp"
#include "io/media.hpp"
#include "io/pixel_format.hpp"
#include "io/scaler.hpp"
#include "io/slot_frame.hpp"

namespace framefuse::io {
namespace {

constexpr std::string_view see_devices = "framefuse devices lists the cameras.";

std::vector<CameraMode> readable_modes(const VideoDevice& device, const InputSettings& settings) {
  std::vector<CameraMode> modes;
  if (device.can(V4L2_CAP_VIDEO_CAPTURE)) modes = device.modes(settings);
  if (!modes.empty()) return modes;
  const char* cause = "it captures no video";
  if (device.can(V4L2_CAP_META_CAPTURE)) cause = "it is a camera's metadata node, and has no pictures";
  if (device.can(V4L2_CAP_VIDEO_CAPTURE)) cause = "it has no format that framefuse reads";
  if (device.can(V4L2_CAP_VIDEO_CAPTURE_MPLANE)) cause = "its driver has only the multi-planar interface";
  v4l2_format current{};
  current.type = V4L2_BUF_TYPE_VIDEO_CAPTURE;
  if (device.is_loopback() && device.ask(VIDIOC_G_FMT, &current) != 0)
    cause = "it is a virtual camera that nothing writes to";
  throw Error(fmt::format("Cannot read \"{}\": {}. {}", device.path(), cause, see_devices));
}

/// Sets the mode, and corrects it to what the driver grants: a range of sizes may have steps.
v4l2_pix_format set_mode(const VideoDevice& device, CameraMode& mode, const InputSettings& wanted) {
  v4l2_format format{};
  format.type = V4L2_BUF_TYPE_VIDEO_CAPTURE;
  v4l2_pix_format& picture = format.fmt.pix;
  picture.width = mode.size.width;
  picture.height = mode.size.height;
  picture.pixelformat = mode.format->fourcc;
  device.demand(VIDIOC_S_FMT, &format, "set up");
  const PictureSize granted{static_cast<int>(picture.width), static_cast<int>(picture.height)};
  if (picture.pixelformat != mode.format->fourcc || granted != wanted.size.value_or(granted))
    throw Error(fmt::format("The camera \"{}\" refuses {}. {}", device.path(), to_string(mode), see_devices));
  mode.size = granted;
  if (mode.format->is_raw() && V4L2_FIELD_IS_SEQUENTIAL(picture.field)) {
    throw Error(fmt::format(
        "Cannot read \"{}\": its pictures hold one field after the other, not interleaved.", device.path()));
  }

  v4l2_streamparm timing{};
  timing.type = V4L2_BUF_TYPE_VIDEO_CAPTURE;
  v4l2_fract& period = timing.parm.capture.timeperframe;
  if (device.ask(VIDIOC_G_PARM, &timing) != 0) return picture;  // Its rate is fixed.
  const double rate = mode.rate > 0 ? mode.rate : wanted.rate.value_or(0);
  if (rate > 0 && (timing.parm.capture.capability & V4L2_CAP_TIMEPERFRAME) != 0 && !device.is_loopback()) {
    period = period_of(av_d2q(rate, 100'000));
    device.demand(VIDIOC_S_PARM, &timing, "set the rate of");
  }
  if (rate_of(period) > 0) mode.rate = rate_of(period);
  return picture;
}

/// Unlike an image's, this colour may be RGB of limited range.
Colour colour_of(const v4l2_pix_format& picture, const PixelFormat& format) {
  const bool extended = picture.priv == V4L2_PIX_FMT_PRIV_MAGIC;
  std::uint32_t encoding = extended ? picture.ycbcr_enc : 0;
  if (encoding == V4L2_YCBCR_ENC_DEFAULT) encoding = V4L2_MAP_YCBCR_ENC_DEFAULT(picture.colorspace);
  std::uint32_t range = extended ? picture.quantization : 0;
  if (range == V4L2_QUANTIZATION_DEFAULT)
    range = V4L2_MAP_QUANTIZATION_DEFAULT(format.model != ColourModel::yuv, picture.colorspace, encoding);
  Colour colour{ColourMatrix::bt601, range == V4L2_QUANTIZATION_FULL_RANGE};
  if (encoding == V4L2_YCBCR_ENC_709 || encoding == V4L2_YCBCR_ENC_XV709) colour.matrix = ColourMatrix::bt709;
  if (encoding == V4L2_YCBCR_ENC_BT2020 || encoding == V4L2_YCBCR_ENC_BT2020_CONST_LUM)
    colour.matrix = ColourMatrix::bt2020;
  if (encoding == V4L2_YCBCR_ENC_SMPTE240M) colour.matrix = ColourMatrix::smpte240m;
  return colour;
}

/// HDMI carries RGB from 16 to 235.
void stretch_to_full_range(std::span<std::byte> samples) {
  for (std::byte& sample : samples) {
    const int level = std::clamp(static_cast<int>(sample), 16, 235) - 16;
    sample = static_cast<std::byte>((level * 255 + 219 / 2) / 219);
  }
}

Scan scan_of(const v4l2_pix_format& picture, const VideoDevice& device) {
  if (picture.field == V4L2_FIELD_INTERLACED) {
    // The standard decides. The height is only a hint, since a card may scale.
    constexpr int ntsc_rows = 480;
    v4l2_std_id standard = 0;
    const bool is_ntsc = device.ask(VIDIOC_G_STD, &standard) == 0 ? (standard & V4L2_STD_NTSC) != 0
                                                                  : picture.height == ntsc_rows;
    return is_ntsc ? Scan::bottom_first : Scan::top_first;
  }
  if (picture.field == V4L2_FIELD_INTERLACED_TB) return Scan::top_first;
  return picture.field == V4L2_FIELD_INTERLACED_BT ? Scan::bottom_first : Scan::progressive;
}

class Camera : public VideoSource {
 public:
  Camera(const InputSettings& settings, FrameMemory& memory, std::stop_token stop)
      : memory_(memory),
        stop_(std::move(stop)),
        device_(settings.path, see_devices),
        mode_(choose_mode(readable_modes(device_, settings), settings)),
        picture_(set_mode(device_, mode_, settings)) {
    AVCodecID codec = AV_CODEC_ID_RAWVIDEO;
    std::size_t raw_bytes = 0;
    if (const PixelFormat* layout = find_pixel_format(mode_.format->layout)) {
      info_.type = {mode_.size.width, mode_.size.height, layout, colour_of(picture_, *layout)};
      if (layout->model == ColourModel::rgb)
        is_limited_rgb_ = !std::exchange(info_.type.colour.full_range, true);
      raw_bytes = PackedImage(info_.type, picture_.bytesperline, nullptr).bytes;
    } else {
      codec = avcodec_descriptor_get_by_name(mode_.format->name)->id;
      decoder_.emplace(settings, nullptr, coded_.emplace(AVMEDIA_TYPE_VIDEO, codec, live_time_base).stream(),
                       true, memory);
    }
    const Scan scan = scan_of(picture_, device_);
    info_.interlaced = scan != Scan::progressive;
    queue_.emplace(device_, picture_.sizeimage, raw_bytes, codec != AV_CODEC_ID_H264, memory);
    // Only a decoded picture tells its type. It is stale by the time that anything reads.
    if (!capture()) throw Error(fmt::format("Stopped before the first picture of \"{}\".", device_.path()));
    media_.emplace(device_media(info_.type, codec, mode_.rate > 0 ? mode_.rate : usual_camera_rate));
    media_->scan = scan;
  }

  std::optional<Frame> read() override {
    if (!std::exchange(was_read_, true)) queue_->start_afresh();
    std::optional<Frame> frame = capture();
    if (!frame) return frame;
    Image& image = frame->image.value();
    image.interlaced = info_.interlaced;
    image.bottom_field_first = media().scan == Scan::bottom_first;
    frame->baggage = std::make_shared<Baggage>();
    frame->baggage->scan = media().scan;
    frame->baggage->duration = av_rescale_q(1, av_inv_q(media().frame_rate), live_time_base);
    return frame;
  }

  [[nodiscard]] const VideoInfo& info() const override { return info_; }
  [[nodiscard]] const Media& media() const override { return media_.value(); }
  [[nodiscard]] std::int64_t dropped() const override { return queue_->dropped(); }
  [[nodiscard]] std::int64_t damaged() const override {
    return queue_->damaged() + (decoder_ ? decoder_->damaged() : 0);
  }
  [[nodiscard]] std::vector<std::string> describe() const override {
    std::string route = queue_->copies() ? "host copy: this driver cannot write into the ring"
                                         : "the driver writes into the ring";
    if (decoder_) route = decoder_->describe().front();
    return {"camera: " + device_.card(), "mode: " + to_string(mode_), route};
  }

 private:
  std::optional<Frame> capture() {
    while (std::optional<CaptureQueue::Capture> captured = queue_->next(stop_)) {
      Frame frame;
      if (!decoder_) {
        if (is_limited_rgb_) stretch_to_full_range({captured->slot.get(), captured->bytes});
        frame.image = PackedImage(info_.type, picture_.bytesperline, captured->slot.get()).image;
        frame.slot = std::move(captured->slot);
      } else if (const FramePtr picture = decode(*captured)) {
        frame = fit(*picture);
      } else {
        continue;
      }
      frame.arrival = captured->time;
      return frame;
    }
    return std::nullopt;
  }

  /// The last picture that a buffer yields; may be null.
  FramePtr decode(const CaptureQueue::Capture& captured) {
    packet_->data = reinterpret_cast<std::uint8_t*>(captured.slot.get());
    packet_->size = static_cast<int>(captured.bytes);
    decoder_->send(packet_.get());
    FramePtr last;
    while (FramePtr picture = decoder_->receive()) last = std::move(picture);
    return last;
  }

  Frame fit(const AVFrame& picture) {
    if (info_.type.format == nullptr) {
      const PixelFormat& format = working_format(static_cast<AVPixelFormat>(picture.format), false);
      info_.type = {picture.width, picture.height, &format, io::colour_of(picture)};
    }
    return fit_in_slot(picture, io::colour_of(picture, info_.type.colour), info_.type, scaler_, memory_,
                       decoder_.value().gpu());
  }

  FrameMemory& memory_;
  std::stop_token stop_;
  VideoDevice device_;
  CameraMode mode_;
  v4l2_pix_format picture_;
  VideoInfo info_;
  std::optional<Media> media_;
  std::optional<DeviceStream> coded_;
  std::optional<StreamDecoder> decoder_;
  PacketPtr packet_ = make_packet();
  Scaler scaler_;
  bool is_limited_rgb_ = false;
  bool was_read_ = false;
  std::optional<CaptureQueue> queue_;
};

}  // namespace

std::unique_ptr<VideoSource> open_camera(const InputSettings& settings, FrameMemory& memory,
                                         std::stop_token stop) {
  return std::make_unique<Camera>(settings, memory, std::move(stop));
}

}  // namespace framefuse::io
