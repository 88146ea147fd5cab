#pragma once

#include <span>

#include "io/settings.hpp"

namespace framefuse::io {

inline constexpr double usual_camera_rate = 30;

/// A V4L2 pixel format that can be read.
struct CameraFormat {
  const char* name;
  std::uint32_t fourcc;
  const char* layout;  ///< The kernels' pixel format; empty where `name` is a codec's.

  [[nodiscard]] bool is_raw() const { return *layout != '\0'; }
};

/// In order of preference. The objects live as long as the program, so they compare by address.
std::span<const CameraFormat> camera_formats();
/// By its name or its layout. Throws ConfigError.
const CameraFormat& camera_format(const std::string& name);

struct CameraMode {
  const CameraFormat* format = nullptr;
  PictureSize size;
  double rate = 0;  ///< 0 where the driver does not say.
};

/// For example "mjpeg 1280x720 at 30 fps".
std::string to_string(const CameraMode& mode);
/// A line for each format: its sizes, each with its highest rate.
std::vector<std::string> describe_modes(std::span<const CameraMode> modes);

/// Among the modes that have the format, size and rate that `wanted` names: a smooth one, then the largest up
/// to 1080p, then the cheapest to decode. Throws ConfigError, listing the modes, where there is none.
CameraMode choose_mode(std::span<const CameraMode> modes, const InputSettings& wanted);

}  // namespace framefuse::io
