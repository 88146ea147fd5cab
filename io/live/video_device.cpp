#include "io/live/video_device.hpp"

#include <fcntl.h>
#include <fmt/format.h>
#include <sys/ioctl.h>
#include <unistd.h>

#include <algorithm>
#include <cerrno>
#include <cstring>

#include "framefuse/error.hpp"

namespace framefuse::io {
namespace {

template <std::size_t size>
std::string text_of(const std::uint8_t (&field)[size]) {
  return {field, std::find(field, field + size, 0)};
}

std::vector<PictureSize> sizes_of(const VideoDevice& device, std::uint32_t fourcc,
                                  const std::optional<PictureSize>& wanted) {
  std::vector<PictureSize> sizes;
  const auto add = [&](std::uint32_t width, std::uint32_t height) {
    if (std::max(width, height) <= max_image_side)
      sizes.push_back({static_cast<int>(width), static_cast<int>(height)});
  };
  v4l2_frmsizeenum entry{};
  entry.pixel_format = fourcc;
  for (; device.ask(VIDIOC_ENUM_FRAMESIZES, &entry) == 0; ++entry.index) {
    if (entry.type == V4L2_FRMSIZE_TYPE_DISCRETE) {
      add(entry.discrete.width, entry.discrete.height);
      continue;
    }
    const v4l2_frmsize_stepwise& range = entry.stepwise;
    const PictureSize size = wanted.value_or(PictureSize{1920, 1080});
    add(std::clamp<std::uint32_t>(size.width, range.min_width, range.max_width),
        std::clamp<std::uint32_t>(size.height, range.min_height, range.max_height));
    add(range.max_width, range.max_height);
    break;
  }
  v4l2_format current{};  // A capture card has only the size of its signal.
  current.type = V4L2_BUF_TYPE_VIDEO_CAPTURE;
  if (sizes.empty() && device.ask(VIDIOC_G_FMT, &current) == 0)
    add(current.fmt.pix.width, current.fmt.pix.height);
  return sizes;
}

std::vector<double> rates_of(const VideoDevice& device, std::uint32_t fourcc, PictureSize size,
                             double wanted) {
  std::vector<double> rates;
  v4l2_frmivalenum entry{};
  entry.pixel_format = fourcc;
  entry.width = size.width;
  entry.height = size.height;
  for (; device.ask(VIDIOC_ENUM_FRAMEINTERVALS, &entry) == 0; ++entry.index) {
    if (entry.type != V4L2_FRMIVAL_TYPE_DISCRETE) {
      const double top = rate_of(entry.stepwise.min);
      return {top, std::min(top, std::max(wanted, rate_of(entry.stepwise.max)))};
    }
    rates.push_back(rate_of(entry.discrete));
  }
  if (rates.empty()) rates.push_back(0);
  return rates;
}

/// Collects what `describe` says of each node. With `name_failures`, also why a node does not open.
std::vector<std::string> describe_nodes(bool name_failures, const auto& describe) {
  std::vector<std::string> paths;
  std::error_code unreadable;
  for (const auto& entry : std::filesystem::directory_iterator("/dev", unreadable)) {
    if (entry.path().native().starts_with("/dev/video")) paths.push_back(entry.path());
  }
  std::ranges::sort(paths, {}, [](const std::string& path) { return std::pair(path.size(), path); });
  std::vector<std::string> lines;
  for (const std::string& path : paths) {
    try {
      describe(VideoDevice(path, ""), lines);
    } catch (const Error& error) {
      if (name_failures) lines.emplace_back(error.what());
    }
  }
  return lines;
}

}  // namespace

double rate_of(v4l2_fract period) {
  return period.numerator == 0 ? 0 : static_cast<double>(period.denominator) / period.numerator;
}

v4l2_fract period_of(AVRational rate) {
  return {static_cast<std::uint32_t>(rate.den), static_cast<std::uint32_t>(rate.num)};
}

VideoDevice::VideoDevice(std::string path, std::string_view if_missing)
    : path_(std::move(path)), descriptor_(open(path_.c_str(), O_RDWR | O_NONBLOCK | O_CLOEXEC)) {
  if (descriptor_ < 0 && errno == ENOENT)
    throw Error(fmt::format("Cannot open \"{}\": there is no such device. {}", path_, if_missing));
  if (descriptor_ < 0) fail("open", errno);
  if (const int error = ask(VIDIOC_QUERYCAP, &capability_); error != 0) {
    close(descriptor_);
    fail("query", error);
  }
}

VideoDevice::~VideoDevice() { close(descriptor_); }

int VideoDevice::ask(unsigned long request, void* argument) const {
  while (ioctl(descriptor_, request, argument) != 0) {
    if (errno != EINTR) return errno;
  }
  return 0;
}

void VideoDevice::demand(unsigned long request, void* argument, std::string_view action) const {
  if (const int error = ask(request, argument); error != 0) fail(action, error);
}

void VideoDevice::fail(std::string_view action, int error) const {
  std::string cause = std::generic_category().message(error) + '.';
  if (error == EACCES || error == EPERM)
    cause += " Join the video group (sudo usermod -aG video $USER) and log in again.";
  if (error == EBUSY)
    cause = fmt::format("another program is using it. Close that one; fuser -v {} names it.", path_);
  if (error == ENODEV) cause = "it is unplugged.";
  if (error == ENOSPC)
    cause = "the USB bus has too little bandwidth. Set input.format = mjpeg, or a smaller size.";
  throw Error(fmt::format("Cannot {} \"{}\": {}", action, path_, cause));
}

std::string VideoDevice::card() const { return text_of(capability_.card); }

bool VideoDevice::is_loopback() const { return text_of(capability_.driver) == "v4l2 loopback"; }

bool VideoDevice::can(std::uint32_t capability) const {
  const bool per_node = (capability_.capabilities & V4L2_CAP_DEVICE_CAPS) != 0;
  return ((per_node ? capability_.device_caps : capability_.capabilities) & capability) != 0;
}

bool VideoDevice::has_writer() const {
  // The capabilities do not tell: with keep_format, later versions claim only to capture even while free.
  int output = 0;
  return ask(VIDIOC_G_OUTPUT, &output) != 0;
}

std::vector<CameraMode> VideoDevice::modes(const InputSettings& wanted) const {
  std::vector<CameraMode> modes;
  v4l2_fmtdesc entry{};
  entry.type = V4L2_BUF_TYPE_VIDEO_CAPTURE;
  for (; ask(VIDIOC_ENUM_FMT, &entry) == 0; ++entry.index) {
    const auto formats = camera_formats();
    const auto format = std::ranges::find(formats, entry.pixelformat, &CameraFormat::fourcc);
    if (format == formats.end()) continue;
    for (const PictureSize size : sizes_of(*this, format->fourcc, wanted.size)) {
      for (const double rate : rates_of(*this, format->fourcc, size, wanted.rate.value_or(usual_camera_rate)))
        modes.push_back({&*format, size, rate});
    }
  }
  return modes;
}

PackedImage::PackedImage(const ImageType& type, std::size_t first_pitch, std::byte* start) : image{type} {
  const PixelFormat& format = *type.format;
  for (int plane = 0; plane < format.plane_count(); ++plane) {
    const std::size_t pitch = std::max(format.row_bytes(plane, type.width),
                                       first_pitch * format.row_bytes(plane, 2) / format.row_bytes(0, 2));
    image.planes.at(plane) = {start == nullptr ? nullptr : start + bytes, static_cast<std::ptrdiff_t>(pitch)};
    bytes += pitch * format.rows(plane, type.height);
  }
}

std::vector<std::string> describe_cameras() {
  std::vector<std::string> all = describe_nodes(true, [](const VideoDevice& device, auto& lines) {
    if (device.is_loopback() || !device.can(V4L2_CAP_VIDEO_CAPTURE)) return;
    lines.push_back(fmt::format("{}: {}", device.path(), device.card()));
    for (const std::string& line : describe_modes(device.modes({}))) lines.push_back("  " + line);
  });
  if (all.empty()) all.emplace_back("none; -i pattern stands in for one");
  return all;
}

std::vector<std::string> describe_loopbacks() {
  std::vector<std::string> all = describe_nodes(false, [](const VideoDevice& device, auto& lines) {
    if (!device.is_loopback()) return;
    const char* state = device.has_writer() ? "in use" : "free";
    if (device.can(V4L2_CAP_VIDEO_CAPTURE) && device.can(V4L2_CAP_VIDEO_OUTPUT))
      state = "browsers may not list it without exclusive_caps=1";
    lines.push_back(fmt::format("{}: {} ({})", device.path(), device.card(), state));
  });
  if (all.empty()) all.push_back(fmt::format("none. {}", loopback_advice));
  return all;
}

}  // namespace framefuse::io
