// What a user's kernel sees of the picture, the same on both back ends. Every read is clamped.
#pragma once

#include "kernels/portable/arguments.hpp"
#include "kernels/portable/kernel_math.hpp"

namespace framefuse::api {

/// A picture with its edges repeated; u and v run from 0 at the left and top edges to 1.
class Image {
 public:
  int width;
  int height;

  /// Of a picture that is one field, `picture` holds every `row_step`-th of `rows` rows.
  Image(const Picture& picture, int rows, int row_step = 1, int first_row = 0)
      : width(picture.width), height(rows), picture_(picture), row_step_(row_step), first_row_(first_row) {}
  explicit Image(const Picture& picture) : Image(picture, picture.height) {}

  [[nodiscard]] Pixel at(int x, int y) const {
    return stored(clamp(x, 0, width - 1), clamp(y, 0, height - 1) >> (row_step_ - 1));
  }

  [[nodiscard]] Pixel sample(float u, float v) const {
    const float x = clamp(u * width - 0.5F, 0, width - 1);
    const float y =
        clamp((v * height - 0.5F - first_row_) * (row_step_ == 1 ? 1 : 0.5F), 0, picture_.height - 1);
    const int left = static_cast<int>(x);
    const int top = static_cast<int>(y);
    const int right = min(left + 1, width - 1);
    return mix(mix(stored(left, top), stored(right, top), x - left),
               mix(stored(left, top + 1), stored(right, top + 1), x - left), y - top);
  }
  [[nodiscard]] Pixel sample(float2 uv) const { return sample(uv.x, uv.y); }

 private:
  friend class Surroundings;

  /// `column` is in range already.
  [[nodiscard]] Pixel stored(int column, int row) const {
    const int index = clamp(row, 0, picture_.height - 1) * picture_.pitch + column;
    const int plane = picture_.pitch * picture_.height;
    const float* data = picture_.data;
    return saturate(
        Pixel{data[index], (data + plane)[index], (data + 2 * plane)[index], (data + 3 * plane)[index]});
  }

  Picture picture_;
  int row_step_;
  int first_row_;
};

/// The part of `Context` that every kernel has.
class Surroundings {
 public:
  /// Within this distance of a column that is `inland`, no clamp is needed, so the CPU loads whole vectors.
  static constexpr int shore = 16;

  int x, y, width, height, frame;
  float time, u, v;

  Surroundings(int column, int row, bool inland, const FrameInfo& info, const Picture* pictures)
      : x(column),
        y(row * info.row_step + info.first_row),
        width(info.width),
        height(info.height),
        frame(info.number),
        time(info.time),
        u((x + 0.5F) * (1.0F / width)),
        v((y + 0.5F) * (1.0F / height)),
        row_(row),
        inland_(inland),
        input_(pictures[0], height, info.row_step, info.first_row),
        previous_(pictures[1], height, info.row_step, info.first_row) {}

  [[nodiscard]] float random(int seed = 0) const { return api::random(x, y, frame, seed); }

 protected:  // A Context makes these public where the planner has provided their pictures.
  [[nodiscard]] Pixel at(int dx, int dy) const { return near(input_, dx, dy); }
  [[nodiscard]] Pixel sample(float across, float down) const { return input_.sample(across, down); }
  [[nodiscard]] Pixel sample(float2 uv) const { return input_.sample(uv); }
  [[nodiscard]] Pixel previous(int dx = 0, int dy = 0) const { return near(previous_, dx, dy); }
  [[nodiscard]] Pixel sample_previous(float across, float down) const {
    return previous_.sample(across, down);
  }
  [[nodiscard]] Pixel sample_previous(float2 uv) const { return previous_.sample(uv); }

 private:
  [[nodiscard]] Pixel near(const Image& image, int dx, int dy) const {
    constexpr int far = 1 << 16;
    dx = clamp(dx, -far, far);
    dy = clamp(dy, -far, far);
    // In a field, an odd distance goes on to the next row of the same field.
    const int rows = image.row_step_ == 1 ? dy : (dy + (dy < 0 ? -1 : 1)) / 2;
    return image.stored(inland_ && abs(dx) <= shore ? x + dx : clamp(x + dx, 0, width - 1), row_ + rows);
  }

  int row_;
  bool inland_;
  Image input_;
  Image previous_;
};

#ifndef __CUDACC_RTC__
/// The CPU's loop around a kernel. `Kernel::run` is inlined into it and vectorised.
template <class Kernel, bool Inland>
inline void run_columns(float* __restrict r, float* __restrict g, float* __restrict b, float* __restrict a,
                        int x, int y, int begin, int end, const FrameInfo& frame,
                        const Arguments& arguments) {
#pragma GCC ivdep
  for (int i = begin; i < end; ++i) {
    const Pixel p =
        Kernel::run({r[i], g[i], b[i], a[i]}, {x + i, y, Inland, frame, arguments.pictures}, arguments);
    r[i] = p.r;
    g[i] = p.g;
    b[i] = p.b;
    a[i] = p.a;
  }
}

template <class Kernel>
inline void run_strip(const Strip& strip, const Arguments& given) {
  // Local copies, which the loop's stores cannot be suspected of changing.
  const FrameInfo frame = *strip.frame;
  float values[Kernel::value_count + 1];
  Picture pictures[Kernel::picture_count];
  for (int i = 0; i < Kernel::value_count; ++i) values[i] = given.values[i];
  for (int i = 0; i < Kernel::picture_count; ++i) pictures[i] = given.pictures[i];
  const Arguments arguments{values, nullptr, pictures};

  float* const* c = strip.channels;
  int bounds[] = {0, strip.count, strip.count, strip.count};
  if constexpr (Kernel::looks_around) {
    bounds[1] = clamp(Surroundings::shore - strip.x, 0, strip.count);
    bounds[2] = clamp(frame.width - Surroundings::shore - strip.x, bounds[1], strip.count);
    run_columns<Kernel, true>(c[0], c[1], c[2], c[3], strip.x, strip.y, bounds[1], bounds[2], frame,
                              arguments);
  }
#pragma GCC unroll 1
  for (int edge = 0; edge < 4; edge += 2) {
    run_columns<Kernel, false>(c[0], c[1], c[2], c[3], strip.x, strip.y, bounds[edge], bounds[edge + 1],
                               frame, arguments);
  }
}
#endif

}  // namespace framefuse::api
