#include "io/live/camera_mode.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>
#include <linux/videodev2.h>

#include <algorithm>
#include <array>
#include <cmath>
#include <map>

#include "framefuse/error.hpp"
#include "kernels/nearest_name.hpp"

namespace framefuse::io {

std::span<const CameraFormat> camera_formats() {
  static constexpr std::array<CameraFormat, 10> formats{{
      {"yuyv", V4L2_PIX_FMT_YUYV, "yuyv422"},
      {"uyvy", V4L2_PIX_FMT_UYVY, "uyvy422"},
      {"nv12", V4L2_PIX_FMT_NV12, "nv12"},
      {"yuv420p", V4L2_PIX_FMT_YUV420, "yuv420p"},
      {"rgb24", V4L2_PIX_FMT_RGB24, "rgb24"},
      {"bgr24", V4L2_PIX_FMT_BGR24, "bgr24"},
      {"mjpeg", V4L2_PIX_FMT_MJPEG, ""},
      {"mjpeg", V4L2_PIX_FMT_JPEG, ""},
      {"h264", V4L2_PIX_FMT_H264, ""},
      {"gray", V4L2_PIX_FMT_GREY, "gray"},
  }};
  return formats;
}

const CameraFormat& camera_format(const std::string& name) {
  std::vector<std::string> names;
  for (const CameraFormat& format : camera_formats()) {
    if (name == format.name || name == format.layout) return format;
    if (std::ranges::count(names, format.name) == 0) names.emplace_back(format.name);
  }
  throw ConfigError(fmt::format("input.format: a camera's formats are {}, not \"{}\".{}",
                                fmt::join(names, ", "), name, did_you_mean(name, names)));
}

std::string to_string(const CameraMode& mode) {
  const std::string rate = mode.rate > 0 ? fmt::format(" at {:.4g} fps", mode.rate) : "";
  return fmt::format("{} {}x{}{}", mode.format->name, mode.size.width, mode.size.height, rate);
}

std::vector<std::string> describe_modes(std::span<const CameraMode> modes) {
  std::map<const CameraFormat*, std::map<std::pair<int, int>, double>> fastest;
  for (const CameraMode& mode : modes) {
    double& rate = fastest[mode.format][{mode.size.width, mode.size.height}];
    rate = std::max(rate, mode.rate);
  }
  std::vector<std::string> lines;
  for (const auto& [format, sizes] : fastest) {
    std::string& line = lines.emplace_back(std::string(format->name) + ':');
    for (const auto& [size, rate] : sizes)
      line += fmt::format(" {}x{}{}", size.first, size.second, rate > 0 ? fmt::format("@{:.4g}", rate) : "");
  }
  return lines;
}

CameraMode choose_mode(std::span<const CameraMode> modes, const InputSettings& wanted) {
  constexpr double near_enough = 0.99;  // 29.97 stands for 30.
  const std::string_view format = wanted.format.empty() ? "" : camera_format(wanted.format).name;
  std::vector<CameraMode> fitting;
  std::ranges::copy_if(modes, std::back_inserter(fitting), [&](const CameraMode& mode) {
    return (format.empty() || format == mode.format->name) && mode.size == wanted.size.value_or(mode.size) &&
           (mode.rate == 0 || mode.rate >= near_enough * wanted.rate.value_or(0));
  });
  if (fitting.empty()) {
    std::string asked = format.empty() ? "" : fmt::format(" {}", format);
    if (wanted.size) asked += fmt::format(" {}x{}", wanted.size->width, wanted.size->height);
    if (wanted.rate) asked += fmt::format(" at {:g} fps", *wanted.rate);
    throw ConfigError(fmt::format(
        "The camera \"{}\" has no mode{}. Set input.format, input.size and input.rate to one of:\n  {}",
        wanted.path, asked, fmt::join(describe_modes(modes), "\n  ")));
  }
  const double rate = wanted.rate.value_or(usual_camera_rate);
  return std::ranges::min(fitting, {}, [&](const CameraMode& mode) {
    const std::int64_t pixels = std::int64_t{mode.size.width} * mode.size.height;
    const bool oversized = pixels > 1920 * 1080;
    return std::tuple(std::max(near_enough * rate - mode.rate, 0.0), oversized, oversized ? pixels : -pixels,
                      mode.format, std::abs(mode.rate - rate));
  });
}

}  // namespace framefuse::io
