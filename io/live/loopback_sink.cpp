#include "io/live/loopback_sink.hpp"

extern "C" {
#include <libavutil/imgutils.h>
}

#include <spdlog/spdlog.h>
#include <unistd.h>

#include <algorithm>
#include <cerrno>
#include <cstring>
#include <utility>

#include "framefuse/error.hpp"
#include "io/live/video_device.hpp"
#include "io/media.hpp"
#include "io/slot_frame.hpp"

namespace framefuse::io {
namespace {

/// v4l2loopback 0.13 and later send this, with the number of readers, but install no header for it.
constexpr std::uint32_t readers_event = V4L2_EVENT_PRIVATE_START + 0x08E00001;

const CameraFormat& checked_format(const OutputSettings& settings) {
  const auto refuse = [&](const std::string& key) {
    throw ConfigError(fmt::format("{}.{}: a virtual camera takes raw pictures, and no key but pixel_format.",
                                  settings.name, key));
  };
  if (!settings.options.empty()) refuse(settings.options.front().key);
  if (!settings.codec.empty() && settings.codec != "rawvideo") refuse("codec");
  if (!settings.format.empty() && settings.format != "v4l2") refuse("format");
  const std::string name = settings.pixel_format.empty() ? "yuv420p" : settings.pixel_format;
  if (!is_one_of(name.c_str(), "yuv420p,yuyv422,uyvy422,nv12,yuyv,uyvy")) {
    throw ConfigError(
        fmt::format("{}.pixel_format: a virtual camera takes yuv420p, yuyv422, uyvy422 or nv12, not \"{}\".",
                    settings.name, name));
  }
  return camera_format(name);
}

class LoopbackSink : public LiveSink {
 public:
  LoopbackSink(const OutputSettings& settings, const VideoSource& source, FrameMemory& memory)
      : memory_(memory),
        format_(checked_format(settings)),
        device_(settings.path, loopback_advice),
        rate_(source.media().frame_rate),
        type_{source.info().type.width,
              source.info().type.height,
              find_pixel_format(format_.layout),
              {.matrix = ColourMatrix::bt601}} {
    if (!device_.is_loopback()) {
      throw ConfigError(fmt::format("Cannot write \"{}\": it is \"{}\", and no virtual camera. {}",
                                    settings.path, device_.card(), loopback_advice));
    }
    if (device_.has_writer()) device_.fail("write", EBUSY);
    if (source.info().orientation.transpose) std::swap(type_.width, type_.height);
    shown_ = {type_.width & ~1, type_.height & ~1, type_.format, type_.colour};
    if (shown_.width == 0 || shown_.height == 0)
      throw ConfigError("A virtual camera needs at least 2x2 pixels.");
  }

  [[nodiscard]] const ImageType& type() const override { return type_; }

  [[nodiscard]] Frame blank_frame() const override {
    // Laid out as the driver takes it, unless an encoder that shares the pixels could not read that.
    constexpr int aligned_width = 128;
    constexpr std::size_t spare_rows = 32;
    if (shown_ != type_ || type_.width % aligned_width != 0)
      return view_of(*make_slot_frame(type_, memory_), type_);
    Frame frame;
    frame.slot = memory_.acquire(PackedImage(type_, 0, nullptr).bytes + spare_rows * type_.width);
    frame.image = PackedImage(type_, 0, frame.slot.get()).image;
    return frame;
  }

  void open() override {
    if (device_.can(V4L2_CAP_VIDEO_CAPTURE) && device_.can(V4L2_CAP_VIDEO_OUTPUT))
      spdlog::warn("browsers may not list {} unless v4l2loopback has exclusive_caps=1", device_.path());
    set_format();
    v4l2_streamparm timing{};
    timing.type = V4L2_BUF_TYPE_VIDEO_OUTPUT;
    timing.parm.output.timeperframe = period_of(rate_);
    if (device_.ask(VIDIOC_S_PARM, &timing) != 0)
      spdlog::debug("{} keeps its own frame rate", device_.path());
    // Without this, version 0.12 never offers the device to a second writer. Later ones refuse it.
    if (const int error = device_.ask(VIDIOC_STREAMON, &timing.type); error != 0 && error != EINVAL)
      device_.fail("write", error);
    v4l2_event_subscription subscription{};
    subscription.type = readers_event;
    subscription.flags = V4L2_EVENT_SUB_FL_SEND_INITIAL;
    reports_readers_ = device_.ask(VIDIOC_SUBSCRIBE_EVENT, &subscription) == 0;
  }

  void write(Frame frame) override {
    if (!frame.image) return;
    const Image& image = *frame.image;
    PackedImage packed(shown_, 0, static_cast<std::byte*>(image.planes[0].data));
    const auto same = [](const Plane& a, const Plane& b) { return a.data == b.data && a.pitch == b.pitch; };
    if (!std::ranges::equal(image.planes, packed.image.planes, same)) {
      staging_.resize(packed.bytes);
      packed = PackedImage(shown_, 0, staging_.data());
      for (int index = 0; index < shown_.format->plane_count(); ++index) {
        const Plane& from = image.planes.at(index);
        const Plane& to = packed.image.planes.at(index);
        av_image_copy_plane(static_cast<std::uint8_t*>(to.data), static_cast<int>(to.pitch),
                            static_cast<const std::uint8_t*>(from.data), static_cast<int>(from.pitch),
                            static_cast<int>(to.pitch), shown_.format->rows(index, shown_.height));
      }
    }
    ssize_t written = 0;
    while ((written = ::write(device_.descriptor(), packed.image.planes[0].data, packed.bytes)) < 0) {
      if (errno != EINTR) device_.fail("write", errno);
    }
    if (static_cast<std::size_t>(written) < packed.bytes) device_.fail("write", EMSGSIZE);
  }

  [[nodiscard]] bool is_watched() override {
    if (!reports_readers_) {
      if (!std::exchange(warned_, true))
        spdlog::warn("the camera stays on: only v4l2loopback 0.13 and later report their readers");
      return true;
    }
    v4l2_event event{};
    while (device_.ask(VIDIOC_DQEVENT, &event) == 0) std::memcpy(&readers_, &event.u.data, sizeof readers_);
    return readers_ > 0;
  }

  [[nodiscard]] std::vector<std::string> describe() const override {
    return {fmt::format("virtual camera: {}, {}x{}", device_.card(), shown_.width, shown_.height)};
  }

 private:
  void set_format() const {
    v4l2_format format{};
    format.type = V4L2_BUF_TYPE_VIDEO_OUTPUT;
    v4l2_pix_format& picture = format.fmt.pix;
    picture.width = shown_.width;
    picture.height = shown_.height;
    picture.pixelformat = format_.fourcc;
    picture.field = V4L2_FIELD_NONE;
    picture.colorspace = V4L2_COLORSPACE_SRGB;
    device_.demand(VIDIOC_S_FMT, &format, "write");
    if (std::cmp_equal(picture.width, shown_.width) && std::cmp_equal(picture.height, shown_.height) &&
        picture.pixelformat == format_.fourcc)
      return;
    throw Error(fmt::format(
        "Cannot write {}x{} {} to \"{}\": it keeps another format, of {}x{}. Close the programs that have it "
        "open, and switch its keep_format off.",
        shown_.width, shown_.height, format_.name, device_.path(), picture.width, picture.height));
  }

  FrameMemory& memory_;
  const CameraFormat& format_;
  VideoDevice device_;
  AVRational rate_;
  ImageType type_;
  ImageType shown_;
  std::vector<std::byte> staging_;
  bool reports_readers_ = false;
  bool warned_ = false;
  std::uint32_t readers_ = 0;
};

}  // namespace

std::unique_ptr<LiveSink> make_loopback_sink(const OutputSettings& settings, const VideoSource& source,
                                             FrameMemory& memory) {
  return std::make_unique<LoopbackSink>(settings, source, memory);
}

}  // namespace framefuse::io
