#include "io/decode/thumbnail.hpp"

#include <array>
#include <cmath>
#include <numeric>

#include "io/pixel_format.hpp"
#include "io/scaler.hpp"

namespace framefuse::io {
namespace {

constexpr int side = 16;
using Sketch = std::array<double, std::size_t{side} * side>;

FramePtr shrunk(const AVFrame& picture) {
  FramePtr small = make_heap_frame(AV_PIX_FMT_GRAY8, side, side);
  Scaler().convert(picture, colour_of(picture), *small, colour_of(picture));
  return small;
}

/// The brightness of a shrunk picture, turned, less its mean.
Sketch sketch_of(const AVFrame& small, Orientation turn) {
  Sketch sketch{};
  for (int y = 0; y < side; ++y) {
    for (int x = 0; x < side; ++x) {
      sketch.at(turn.transpose ? x * side + y : y * side + x) =
          small.data[0]
                    [(turn.flip_y ? side - 1 - y : y) * small.linesize[0] + (turn.flip_x ? side - 1 - x : x)];
    }
  }
  const double mean = std::accumulate(sketch.begin(), sketch.end(), 0.0) / static_cast<double>(sketch.size());
  for (double& value : sketch) value -= mean;
  return sketch;
}

bool are_alike(const Sketch& one, const Sketch& other) {
  constexpr double least_correlation = 0.9;
  const auto dot = [](const Sketch& a, const Sketch& b) {
    return std::inner_product(a.begin(), a.end(), b.begin(), 0.0);
  };
  return dot(one, other) > least_correlation * std::sqrt(dot(one, one) * dot(other, other));
}

/// Null where it does not decode.
FramePtr decode(const Track& cover) {
  if (avcodec_find_decoder(cover.parameters->codec_id) == nullptr) return nullptr;
  const CodecPtr decoder = cover.open_decoder();
  FramePtr picture = make_frame();
  const bool decoded = avcodec_send_packet(decoder.get(), cover.cover.get()) >= 0 &&
                       avcodec_send_packet(decoder.get(), nullptr) >= 0 &&
                       avcodec_receive_frame(decoder.get(), picture.get()) >= 0;
  return decoded ? std::move(picture) : nullptr;
}

}  // namespace

bool is_thumbnail_of(const Track& cover, const AVFrame& picture, Orientation orientation) {
  const FramePtr art = decode(cover);
  if (!art) return false;
  const Sketch shown = sketch_of(*shrunk(*art), {});
  const FramePtr video = shrunk(picture);
  return are_alike(shown, sketch_of(*video, {})) || are_alike(shown, sketch_of(*video, orientation));
}

}  // namespace framefuse::io
