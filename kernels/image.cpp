#include "framefuse/image.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <vector>

#include "framefuse/error.hpp"

namespace framefuse {
namespace {

int halved_up(int size, int shift) { return (size + shift) >> shift; }
bool is_chroma(std::size_t channel) { return channel == 1 || channel == 2; }

/// `layout` spells the samples of each plane, planes apart by a space; 0 to 3 are the channels.
PixelFormat make_format(std::string name, ColourModel model, int depth, std::string_view layout,
                        int chroma_shift_x = 0, int chroma_shift_y = 0, int shift = 0) {
  PixelFormat format{std::move(name), model, depth, shift, chroma_shift_x, chroma_shift_y, {}};
  for (int plane = 0; !layout.empty(); ++plane) {
    const std::string_view samples = layout.substr(0, layout.find(' '));
    for (const char channel : samples) {
      const auto per_group = std::ranges::count(samples, channel);
      format.components.at(channel - '0') = {
          plane, static_cast<int>(samples.find(channel)) * format.sample_bytes(),
          static_cast<int>(std::ssize(samples) / per_group) * format.sample_bytes()};
    }
    layout.remove_prefix(std::min(layout.size(), samples.size() + 1));
  }
  return format;
}

std::vector<PixelFormat> make_formats() {
  using enum ColourModel;
  std::vector<PixelFormat> formats{
      make_format("nv12", yuv, 8, "0 12", 1, 1),
      make_format("nv21", yuv, 8, "0 21", 1, 1),
      make_format("p010", yuv, 10, "0 12", 1, 1, 6),
      make_format("p016", yuv, 16, "0 12", 1, 1),
      make_format("yuyv422", yuv, 8, "0102", 1, 0),
      make_format("uyvy422", yuv, 8, "1020", 1, 0),
      make_format("ya8", gray, 8, "03"),
      make_format("ya16", gray, 16, "03"),
      make_format("grayf32", gray, 32, "0"),
      make_format("rgb24", rgb, 8, "012"),
      make_format("bgr24", rgb, 8, "210"),
      make_format("rgba", rgb, 8, "0123"),
      make_format("bgra", rgb, 8, "2103"),
      make_format("rgb48", rgb, 16, "012"),
      make_format("bgr48", rgb, 16, "210"),
      make_format("rgba64", rgb, 16, "0123"),
      make_format("bgra64", rgb, 16, "2103"),
      make_format("rgbf32", rgb, 32, "012"),
      make_format("bgrf32", rgb, 32, "210"),
      make_format("rgbaf32", rgb, 32, "0123"),
      make_format("bgraf32", rgb, 32, "2103"),
      make_format("gbrpf32", rgb, 32, "1 2 0"),
      make_format("gbrapf32", rgb, 32, "1 2 0 3"),
  };
  for (const int depth : {8, 9, 10, 12, 14, 16}) {
    const std::string bits = depth == 8 ? "" : std::to_string(depth);
    formats.push_back(make_format("gray" + bits, gray, depth, "0"));
    formats.push_back(make_format("gbrp" + bits, rgb, depth, "1 2 0"));
    formats.push_back(make_format("gbrap" + bits, rgb, depth, "1 2 0 3"));
    for (const auto& [name, x, y] : {std::tuple{"420p", 1, 1}, {"422p", 1, 0}, {"444p", 0, 0}}) {
      formats.push_back(make_format("yuv" + (name + bits), yuv, depth, "0 1 2", x, y));
      formats.push_back(make_format("yuva" + (name + bits), yuv, depth, "0 1 2 3", x, y));
    }
  }
  return formats;
}

}  // namespace

int PixelFormat::plane_count() const { return std::ranges::max(components, {}, &Component::plane).plane + 1; }

std::size_t PixelFormat::row_bytes(int plane, int width) const {
  std::size_t bytes = 0;
  for (std::size_t channel = 0; channel < components.size(); ++channel) {
    if (components[channel].plane != plane) continue;
    const std::size_t samples = is_chroma(channel) ? halved_up(width, chroma_shift_x) : width;
    bytes = std::max(bytes, samples * components[channel].step);
  }
  return bytes;
}

int PixelFormat::rows(int plane, int height) const {
  const bool holds_chroma = components[1].plane == plane || components[2].plane == plane;
  return holds_chroma ? halved_up(height, chroma_shift_y) : height;
}

std::span<const PixelFormat> pixel_formats() {
  static const std::vector<PixelFormat> formats = make_formats();
  return formats;
}

const PixelFormat* find_pixel_format(std::string_view name) {
  const auto formats = pixel_formats();
  const auto found = std::ranges::find(formats, name, &PixelFormat::name);
  return found == formats.end() ? nullptr : &*found;
}

void check_image_type(const ImageType& type) {
  if (type.format == nullptr) throw Error("an image has no pixel format");
  if (std::min(type.width, type.height) < 1 || std::max(type.width, type.height) > max_image_side) {
    throw Error(fmt::format("a picture of {0}x{1} is outside the limits of 1x1 to {2}x{2}", type.width,
                            type.height, max_image_side));
  }
}

std::string to_string(const ImageType& type) {
  static constexpr std::array matrices{"bt601", "bt709", "bt2020", "smpte240m", "fcc", "other"};
  std::string text = fmt::format("{}x{} {}", type.width, type.height, type.format->name);
  if (type.format->model == ColourModel::yuv) {
    text += fmt::format(" {}", matrices.at(static_cast<std::size_t>(type.colour.matrix)));
  }
  if (type.format->model != ColourModel::rgb) text += type.colour.full_range ? " full" : " limited";
  if (type.colour.premultiplied) text += " premultiplied";
  return text;
}

}  // namespace framefuse
