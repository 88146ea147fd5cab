// Loads a thread's patch, with the picture's edges repeated. Three paths fill the same words, which are
// decoded only afterwards: so the code is short, and all of a patch's loads are in flight together.
#pragma once

#include "kernels/cuda/device/patch.cuh"

namespace framefuse::device {

/// The bits of one sample at any alignment, with its place clamped.
template <class P>
__forceinline__ unsigned read_sample(const View& view, const Layout& layout, int x, int y) {
  const auto* bytes = reinterpret_cast<const unsigned char*>(
      address(view, layout, clamp_index(x, view.width), clamp_index(y, view.height)));
  if (P::in_storage && layout.bytes == 4) return *reinterpret_cast<const unsigned*>(bytes);
  unsigned word = 0;
#pragma unroll
  for (int i = 0; i < layout.bytes; ++i) word |= static_cast<unsigned>(bytes[i]) << 8 * i;
  return word;
}

template <int Bytes>
__forceinline__ void read_aligned(const char* from, unsigned* words) {
  constexpr int width = access_bytes(Bytes);
  static_assert(width >= 4 || Bytes == 2);
#pragma unroll
  for (int i = 0; i < Bytes / width; ++i) {
    if constexpr (width == 16) {
      const uint4 v = reinterpret_cast<const uint4*>(from)[i];
      words[4 * i] = v.x, words[4 * i + 1] = v.y, words[4 * i + 2] = v.z, words[4 * i + 3] = v.w;
    } else if constexpr (width == 8) {
      const uint2 v = reinterpret_cast<const uint2*>(from)[i];
      words[2 * i] = v.x, words[2 * i + 1] = v.y;
    } else if constexpr (width == 4) {
      words[i] = reinterpret_cast<const unsigned*>(from)[i];
    } else {
      words[i] = reinterpret_cast<const unsigned short*>(from)[i];
    }
  }
}

/// Pixels that hold the bytes which `read_unaligned` reads outside its run.
constexpr int unaligned_margin = 12;

template <int Bytes>
__forceinline__ void read_unaligned(const char* from, unsigned* words) {
  const unsigned skipped = reinterpret_cast<unsigned long long>(from) % 4;
  const auto* whole = reinterpret_cast<const unsigned*>(from - skipped);
#pragma unroll
  for (int i = 0; i < (Bytes + 3) / 4; ++i) words[i] = __funnelshift_r(whole[i], whole[i + 1], 8 * skipped);
}

/// The samples under `Columns` by `Rows` pixels, and `Reach` more on every side; one more where chroma is
/// interpolated. The corner is a multiple of that size.
template <class P, int Columns, int Rows, int Reach = 0>
class Samples {
 public:
  /// `width` is that of the grid.
  __forceinline__ Samples(const View* views, bool aligned, int x, int y, int width) {
    for_each<channels_in<P>()>([&](auto channel) { read_loose<decltype(channel)::value>(views, x, y); });
    if constexpr (!strided) {
      if ((P::always_aligned || aligned) && x >= 0 && x + Columns <= width) {
        for_each<leaders_in<P>()>([&](auto plane) { read_runs<decltype(plane)::value, true>(views, x, y); });
      } else if (!P::always_aligned && x >= unaligned_margin && x + Columns + unaligned_margin <= width) {
        for_each<leaders_in<P>()>([&](auto plane) { read_runs<decltype(plane)::value, false>(views, x, y); });
      } else {
        for_each<leaders_in<P>()>([&](auto plane) { read_at_edge<decltype(plane)::value>(views, x, y); });
      }
    }
  }

  /// A sample's bits, below those of `above`. `i` and `row` count samples from the corner.
  template <int Channel>
  __forceinline__ unsigned bits(int i, int row, unsigned above = 0) const {
    constexpr Layout layout = layout_of(Channel);
    constexpr int count = Columns >> layout.shift_x;
    constexpr int leader = leader_of(P::layouts(), Channel);
    const bool is_loose = strided || i < 0 || i >= count;
    const int byte = is_loose ? 0 : layout.offset + (layout.mirrored ? count - 1 - i : i) * layout.step;
    const unsigned word =
        is_loose ? loose_[Channel][row + border][i + border] : words_[leader][row + border][byte / 4];
    if (layout.bytes == 4) return word;
    return __byte_perm(word, above, layout.bytes == 1 ? 0x7440 + byte % 4 : byte % 4 == 0 ? 0x7410 : 0x7432);
  }

  /// A float as it is, and an integer plus the bias.
  template <int Channel>
  __forceinline__ float at(int i, int row) const {
    return __uint_as_float(bits<Channel>(i, row, bias_bits));
  }

 private:
  static constexpr Layout layout_of(int channel) { return P::layouts().of[channel]; }
  static constexpr int rows_of(const Layout& layout) { return (Rows + layout.shift_y) >> layout.shift_y; }
  static constexpr int longest_step(ChannelSet channels) {
    int step = 1;
    for (int c = 0; c < 4; ++c)
      step = contains(channels, c) && layout_of(c).step > step ? layout_of(c).step : step;
    return step;
  }

  static constexpr int border = Reach + 1;
  static constexpr bool strided =
      layout_of(0).strided || layout_of(1).strided || layout_of(2).strided || layout_of(3).strided;

  /// Those that are in no word: beside the patch, or all where the picture is transposed.
  template <int Channel>
  __forceinline__ void read_loose(const View* views, int x, int y) {
    constexpr Layout layout = layout_of(Channel);
    constexpr int count = Columns >> layout.shift_x;
    constexpr int across = Reach + layout.smooth_x;
    constexpr int down = Reach + layout.smooth_y;
    if constexpr (strided || across > 0) {
#pragma unroll
      for (int row = -down; row < rows_of(layout) + down; ++row) {
#pragma unroll
        for (int n = 0; n < 2 * across + (strided ? count : 0); ++n) {
          const int i = n - across + (strided || n < across ? 0 : count);
          loose_[Channel][row + border][i + border] =
              read_sample<P>(views[Channel], layout, (x >> layout.shift_x) + i, (y >> layout.shift_y) + row);
        }
      }
    }
  }

  template <int Leader, bool Aligned>
  __forceinline__ void read_runs(const View* views, int x, int y) {
    constexpr Layout layout = layout_of(Leader);
    constexpr int down = Reach + layout.smooth_y;
    const int lowest = (layout.mirrored ? x + Columns - 1 : x) >> layout.shift_x;
#pragma unroll
    for (int row = -down; row < rows_of(layout) + down; ++row) {
      const char* from = address(views[Leader], layout, lowest,
                                 clamp_index((y >> layout.shift_y) + row, views[Leader].height)) -
                         layout.offset;
      if constexpr (Aligned) {
        read_aligned<bytes_under(layout, Columns)>(from, words_[Leader][row + border]);
      } else {
        read_unaligned<bytes_under(layout, Columns)>(from, words_[Leader][row + border]);
      }
    }
  }

  /// Shifts the samples in, as many at a time as make the plane's pattern repeat.
  template <int Leader>
  __forceinline__ void read_at_edge(const View* views, int x, int y) {
    constexpr Layout plane = layout_of(Leader);
    constexpr int down = Reach + plane.smooth_y;
    constexpr int bytes = bytes_under(plane, Columns);
    constexpr int count = (bytes + 3) / 4;
    constexpr int period = longest_step(channels_led_by<P>(Leader));
#pragma unroll 1
    for (int done = 0; done < 4 * count / period; ++done) {
#pragma unroll
      for (int row = -down; row < rows_of(plane) + down; ++row) {
        unsigned* words = words_[Leader][row + border];
        unsigned all[count + period / 4 + 1] = {};
        for_each<channels_led_by<P>(Leader)>([&](auto channel) {
          constexpr Layout layout = layout_of(decltype(channel)::value);
#pragma unroll
          for (int k = 0; k < period / layout.step; ++k) {
            const int index = done * (period / layout.step) + k;
            const int i = layout.mirrored ? (Columns >> layout.shift_x) - 1 - index : index;
            const int byte = layout.offset + k * layout.step;
            all[count + byte / 4] |= read_sample<P>(views[decltype(channel)::value], layout,
                                                    (x >> layout.shift_x) + i, (y >> layout.shift_y) + row)
                                     << 8 * (byte % 4);
          }
        });
#pragma unroll
        for (int i = 0; i < count; ++i) all[i] = words[i];
#pragma unroll
        for (int i = 0; i < count; ++i)
          words[i] = __funnelshift_r(all[i + period / 4], all[i + period / 4 + 1], 8 * (period % 4));
      }
    }
  }

  unsigned words_[4][Rows + 2 * border][(Columns * longest_step(all_channels) + 3) / 4] = {};
  unsigned loose_[4][Rows + 2 * border][Columns + 2 * border];
};

/// Pixel `index` of a run of subsampled `samples`.
template <class Sample>
__forceinline__ float spread(const Sample& samples, int index, int shift, bool smooth, float phase) {
  const float own = samples(index >> shift);
  if (!smooth) return own;
  const bool second = index % 2 != 0;
  return fmaf(samples((index >> 1) + (second ? 1 : -1)) - own, (second ? 1 - phase : phase) / 2, own);
}

/// From what `Samples::at` gives to the code value over the largest.
__forceinline__ float decode(const Layout& layout, float sample) {
  const float scale = 1.0F / (layout.maximum << layout.shift);
  return layout.bytes == 4 ? sample : fmaf(sample, scale, -bias * scale);
}

template <class P, int Columns, int Rows>
__forceinline__ Patch<Columns, Rows> decode(const Samples<P, Columns, Rows>& samples,
                                            const FrameInfo& frame) {
  Patch<Columns, Rows> patch = {};
  for_each<channels_in<P>()>([&](auto channel) {
    constexpr int c = decltype(channel)::value;
    constexpr Layout layout = P::layouts().of[c];
    constexpr int count = Columns >> layout.shift_x;
    float stored[Rows + 2][count + 2];
#pragma unroll
    for (int row = -layout.smooth_y; row < (Rows >> layout.shift_y) + layout.smooth_y; ++row) {
#pragma unroll
      for (int i = -layout.smooth_x; i < count + layout.smooth_x; ++i)
        stored[row + 1][i + 1] = decode(layout, samples.template at<c>(i, row));
    }
#pragma unroll
    for (int row = 0; row < Rows; ++row) {
      const auto in_row = [&](int column) {
        return spread([&](int r) { return stored[r + 1][column + 1]; }, row, layout.shift_y, layout.smooth_y,
                      frame.chroma_phase_y);
      };
#pragma unroll
      for (int i = 0; i < Columns; ++i)
        patch.at[c][row][i] = spread(in_row, i, layout.shift_x, layout.smooth_x, frame.chroma_phase_x);
    }
  });
  return patch;
}

/// The values of a source under a patch and within `P::reach` of it. `P` has that one channel, as its first.
template <class P, int Columns, int Rows>
class Window {
 public:
  __forceinline__ Window(const Source::Samples& source, int x, int y) {
    constexpr Layout layout = P::layouts().of[0];
    const View& view = source.view;
    const bool aligned =
        ((reinterpret_cast<unsigned long long>(view.data) - layout.offset) | view.row_stride) % 16 == 0;
    const Samples<P, Columns, Rows, reach> samples(&view, aligned, x, y, view.width << shift_x);
#pragma unroll
    for (int row = 0; row < rows; ++row) {
#pragma unroll
      for (int i = 0; i < pitch; ++i) {
        const float sample = samples.template at<0>(i - reach, row - reach);
        values_[row * pitch + i] =
            fmaf(layout.bytes == 4 ? sample : sample - bias, source.scale, source.offset);
      }
    }
  }

  /// Around the pixel in column `i` of the patch's `row`.
  __forceinline__ Source::Near near(int i, int row) const {
    return {values_ + ((row >> shift_y) + reach) * pitch + (i >> shift_x) + reach, pitch};
  }

 private:
  static constexpr int reach = P::reach;
  static constexpr int shift_x = P::layouts().of[0].shift_x;
  static constexpr int shift_y = P::layouts().of[0].shift_y;
  static constexpr int pitch = (Columns >> shift_x) + 2 * reach;
  static constexpr int rows = ((Rows + shift_y) >> shift_y) + 2 * reach;

  float values_[rows * pitch];
};

/// Starts a patch on its way to the L2 cache. That is safe while earlier work may still write it. A storage
/// is left out, as that work most likely does.
template <class P, int Columns, int Rows>
__forceinline__ void prefetch(const View* views, int x, int y) {
  for_each<leaders_in<P>()>([&](auto plane) {
    constexpr Layout layout = P::layouts().of[decltype(plane)::value];
    constexpr int sector = 32;
    const View& view = views[decltype(plane)::value];
#pragma unroll
    for (int row = 0; row < (layout.strided || P::in_storage ? 0 : (Rows + layout.shift_y) >> layout.shift_y);
         ++row) {
#pragma unroll
      for (int byte = 0; byte < bytes_under(layout, Columns); byte += sector) {
        const char* sample =
            address(view, layout, clamp_index((x >> layout.shift_x) + byte / layout.step, view.width),
                    clamp_index((y >> layout.shift_y) + row, view.height));
        asm volatile("prefetch.global.L2 [%0];" ::"l"(__cvta_generic_to_global(sample)));
      }
    }
  });
}

}  // namespace framefuse::device
