#pragma once

#include <optional>

#include "framefuse/image.hpp"

namespace framefuse {

// The numbers are those of ITU-T H.273, and so FFmpeg's; values that have no name here may occur.
enum class Primaries {
  bt709 = 1,
  unknown = 2,
  bt470bg = 5,
  smpte170m = 6,
  smpte240m = 7,
  bt2020 = 9,
  p3 = 12
};
enum class Transfer {
  bt709 = 1,
  unknown = 2,
  gamma22 = 4,
  gamma28 = 5,
  linear = 8,
  srgb = 13,
  pq = 16,
  hlg = 18
};

/// What a file says of its pictures beyond their type.
struct Signal {
  double pixel_aspect = 1;  ///< Of the upright picture.
  Primaries primaries = Primaries::unknown;
  Transfer transfer = Transfer::unknown;
  double peak_nits = 0;  ///< Of HDR; 0 where unknown.

  bool operator==(const Signal&) const = default;
};

/// The pictures at one point of a chain. Those at its end are what an output must be made for.
struct PictureFacts {
  int width = 0;  ///< Upright.
  int height = 0;
  Signal signal{};
  // What filters ask of the output; absent to follow the input.
  std::optional<ColourMatrix> matrix{};
  std::optional<bool> full_range{};
  std::optional<int> depth{};
  bool adds_colour = false;  ///< A gray input may have become colourful.
  bool adds_alpha = false;   ///< An opaque input may have become transparent.
  bool recoloured = false;   ///< The input's ICC profile and HDR records no longer hold.
  bool deinterlaced = false;
  /// Each input frame gives two: first from itself, then, for its second field, from the frame after it.
  bool double_rate = false;

  bool operator==(const PictureFacts&) const = default;
};

}  // namespace framefuse
