#include "io/encode/run_cutter.hpp"

#include <algorithm>
#include <array>
#include <cmath>
#include <numeric>
#include <utility>

namespace framefuse::io {
namespace {

/// The first component's means, from 0 to 1, over short pieces of a few rows.
std::vector<float> sketch_of(const AVFrame& picture) {
  constexpr int side = 24;
  const AVPixFmtDescriptor& format = *av_pix_fmt_desc_get(static_cast<AVPixelFormat>(picture.format));
  const int piece = std::max(1, picture.width / side);
  const auto white = static_cast<float>(piece << format.comp[0].depth);
  std::array<const std::uint8_t*, 4> planes{picture.data[0], picture.data[1], picture.data[2],
                                            picture.data[3]};
  std::vector<std::uint16_t> row(picture.width);
  std::vector<float> sketch;
  for (int band = 0; band < side; ++band) {
    const int y = (2 * band + 1) * picture.height / (2 * side);
    av_read_image_line2(row.data(), planes.data(), picture.linesize, &format, 0, y, 0, picture.width, 0,
                        sizeof row[0]);
    for (auto first = row.begin(); row.end() - first >= piece; first += piece)
      sketch.push_back(static_cast<float>(std::accumulate(first, first + piece, 0)) / white);
  }
  return sketch;
}

}  // namespace

bool RunCutter::starts_scene(const AVFrame& picture) {
  const std::vector<float> before = std::exchange(last_sketch_, sketch_of(picture));
  if (before.empty()) return false;
  const float change = std::transform_reduce(before.begin(), before.end(), last_sketch_.begin(), 0.0F,
                                             std::plus(), [](float a, float b) { return std::abs(a - b); }) /
                       static_cast<float>(before.size());
  // Fast motion changes much too, but goes on doing so, if perhaps with repeated pictures between.
  const float earlier_change = std::exchange(recent_change_, std::max(change, 0.85F * recent_change_));
  return change > 0.06F && change > 2.5F * earlier_change;
}

bool RunCutter::starts_run(const AVFrame& picture) {
  const bool new_scene = rule_.follows_scenes && starts_scene(picture);
  const bool is_keyframe =
      since_keyframe_ >= rule_.interval || (new_scene && since_keyframe_ >= rule_.interval / 10);
  const bool starts = in_run_ == 0 || (is_keyframe && in_run_ >= rule_.shortest_run);
  since_keyframe_ = is_keyframe ? 1 : since_keyframe_ + 1;
  in_run_ = starts ? 1 : in_run_ + 1;
  return starts;
}

}  // namespace framefuse::io
