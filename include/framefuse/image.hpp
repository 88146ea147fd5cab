#pragma once

#include <array>
#include <cstddef>
#include <span>
#include <string>
#include <string_view>

namespace framefuse {

inline constexpr int max_image_side = 16384;

enum class ColourModel { gray, yuv, rgb };

/// Where one channel's samples lie in a row of a plane, in bytes.
struct Component {
  int plane = -1;  ///< -1: the format lacks this channel.
  int offset = 0;
  int step = 0;

  bool operator==(const Component&) const = default;
};

/// A layout that the kernels read and write. Names are FFmpeg's without `le`: all are little-endian.
struct PixelFormat {
  std::string name;
  ColourModel model = ColourModel::yuv;
  int depth = 8;           ///< 8 to 16, or 32 for float.
  int shift = 0;           ///< Unused low bits of a sample, as in P010.
  int chroma_shift_x = 0;  ///< 1 where chroma has half the columns.
  int chroma_shift_y = 0;
  std::array<Component, 4> components;  ///< Y U V A, or R G B A.

  [[nodiscard]] bool is_float() const { return depth == 32; }
  [[nodiscard]] bool has_alpha() const { return components[3].plane >= 0; }
  [[nodiscard]] int sample_bytes() const { return (depth + 7) / 8; }
  [[nodiscard]] int plane_count() const;
  [[nodiscard]] std::size_t row_bytes(int plane, int width) const;
  [[nodiscard]] int rows(int plane, int height) const;
};

/// Every format. The objects live as long as the program, so they compare by address.
std::span<const PixelFormat> pixel_formats();
/// Null for an unknown name.
const PixelFormat* find_pixel_format(std::string_view name);

/// `other` is YCgCo, ICtCp and the like. A chain that would have to convert it throws ConfigError.
enum class ColourMatrix { bt601, bt709, bt2020, smpte240m, fcc, other };
enum class ChromaPosition { left, center, top_left, top, bottom_left, bottom };

/// How code values are read. RGB formats are always full range and use only `premultiplied`.
struct Colour {
  ColourMatrix matrix = ColourMatrix::bt709;
  bool full_range = false;
  ChromaPosition chroma_position = ChromaPosition::left;
  bool premultiplied = false;  ///< Colour is stored multiplied by alpha.

  bool operator==(const Colour&) const = default;
};

struct ImageType {
  int width = 0;
  int height = 0;
  const PixelFormat* format = nullptr;
  Colour colour;

  bool operator==(const ImageType&) const = default;
};

/// Throws Error for a type with no format, or a side outside 1 to `max_image_side`.
void check_image_type(const ImageType& type);

/// For example "1920x1080 yuv420p bt709 limited".
std::string to_string(const ImageType& type);

struct Plane {
  void* data = nullptr;      ///< The top row, at any alignment.
  std::ptrdiff_t pitch = 0;  ///< Bytes from a row to the one below; may be negative.
};

enum class Memory {
  host,
  device,  ///< What a GPU can address: its own memory, managed memory or pinned host memory.
};

/// A view of pixels that someone else owns.
struct Image {
  ImageType type;
  std::array<Plane, 4> planes{};
  bool interlaced = false;  ///< Filters then treat the two fields apart.
  Memory memory = Memory::host;
  bool bottom_field_first = false;
};

}  // namespace framefuse
