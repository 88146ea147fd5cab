#pragma once

extern "C" {
#include <libavutil/rational.h>
}

#include <linux/videodev2.h>

#include <string>
#include <vector>

#include "framefuse/image.hpp"
#include "io/live/camera_mode.hpp"

namespace framefuse::io {

/// How to get a virtual camera, as a sentence.
inline constexpr std::string_view loopback_advice =
    "Install v4l2loopback, then run: sudo modprobe v4l2loopback video_nr=10 exclusive_caps=1 "
    "card_label=framefuse";

/// An open V4L2 node. No call on it blocks.
class VideoDevice {
 public:
  /// Throws Error with the cause and the remedy; `if_missing` is the remedy where there is no such node.
  VideoDevice(std::string path, std::string_view if_missing);
  VideoDevice(const VideoDevice&) = delete;
  VideoDevice& operator=(const VideoDevice&) = delete;
  ~VideoDevice();

  /// An ioctl. Returns 0 or an errno.
  [[nodiscard]] int ask(unsigned long request, void* argument) const;
  /// The same, but throws Error, as "Cannot `action` PATH: cause".
  void demand(unsigned long request, void* argument, std::string_view action) const;
  [[noreturn]] void fail(std::string_view action, int error) const;

  [[nodiscard]] int descriptor() const { return descriptor_; }
  [[nodiscard]] const std::string& path() const { return path_; }
  [[nodiscard]] std::string card() const;
  [[nodiscard]] bool is_loopback() const;
  /// Whether the node had a V4L2_CAP_ flag when it was opened.
  [[nodiscard]] bool can(std::uint32_t capability) const;

  /// Of a virtual camera. Only one with exclusive_caps=1 tells.
  [[nodiscard]] bool has_writer() const;

  /// The capture modes that can be read. Of a range of sizes or rates: its top, and what `wanted` would take.
  [[nodiscard]] std::vector<CameraMode> modes(const InputSettings& wanted) const;

 private:
  std::string path_;
  int descriptor_;
  v4l2_capability capability_{};
};

/// Frames a second; 0 for a period that is not set.
double rate_of(v4l2_fract period);
v4l2_fract period_of(AVRational rate);

/// A picture as V4L2 lays it out at `start`: plane after plane, with pitches in proportion to the first's.
struct PackedImage {
  PackedImage(const ImageType& type, std::size_t first_pitch, std::byte* start);
  Image image;
  std::size_t bytes = 0;
};

/// Lines for `devices`.
std::vector<std::string> describe_cameras();
std::vector<std::string> describe_loopbacks();

}  // namespace framefuse::io
