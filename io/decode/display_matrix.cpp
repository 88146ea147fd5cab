#include "io/decode/display_matrix.hpp"

#include <algorithm>
#include <array>
#include <cmath>
#include <cstring>

namespace framefuse::io {
namespace {

using Matrix = std::array<std::int32_t, 9>;

std::optional<SideData> find_matrix(const Track& video, const AVFrame& first) {
  if (const AVFrameSideData* data = av_frame_get_side_data(&first, AV_FRAME_DATA_DISPLAYMATRIX)) {
    return SideData{AV_PKT_DATA_DISPLAYMATRIX, {data->data, data->data + data->size}};
  }
  const auto found = std::ranges::find(video.side_data, AV_PKT_DATA_DISPLAYMATRIX, &SideData::type);
  return found != video.side_data.end() ? std::optional(*found) : std::nullopt;
}

/// Some decoders leave EXIF's number among the picture's tags.
Orientation exif_orientation(const AVFrame& first) {
  static constexpr std::array<Orientation, 8> by_number{{{false, false, false},
                                                         {true, false, false},
                                                         {true, true, false},
                                                         {false, true, false},
                                                         {false, false, true},
                                                         {false, true, true},
                                                         {true, true, true},
                                                         {true, false, true}}};
  const long number = std::strtol(Dictionary(first.metadata).get("Orientation").c_str(), nullptr, 10);
  return number >= 1 && number <= 8 ? by_number.at(number - 1) : Orientation{};
}

}  // namespace

Turn find_turn(const Track& video, const AVFrame& first, bool interlaced) {
  std::optional<SideData> data = find_matrix(video, first);
  if (!data || data->bytes.size() < sizeof(Matrix)) return {exif_orientation(first), std::nullopt};
  Matrix matrix{};
  std::memcpy(matrix.data(), data->bytes.data(), sizeof matrix);
  // The stored point (x, y) is shown at (a x + c y, b x + d y).
  const double a = matrix[0];
  const double b = matrix[1];
  const double c = matrix[3];
  const double d = matrix[4];
  const double straight = std::abs(a) + std::abs(d);
  const double across = std::abs(b) + std::abs(c);
  constexpr double tolerance = 0.005;  // About a third of a degree.
  if (across <= straight * tolerance) return {{.flip_x = a < 0, .flip_y = d < 0}, std::nullopt};
  // Transposed fields would be columns, which no codec or player knows.
  if (straight <= across * tolerance && !interlaced) return {{b < 0, c < 0, true}, std::nullopt};
  return {{}, std::move(data)};
}

}  // namespace framefuse::io
