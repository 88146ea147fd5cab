// Loads and stores a thread's patch of pixels: as wide words where it is whole and aligned, and otherwise
// sample by sample with the edges repeated. `S` is a sweep as cuda/pass_source.cpp writes it.
#pragma once

#include "kernels/cuda/launch.hpp"

namespace framefuse::device {

template <int Columns, int Rows>
struct Patch {
  float at[4][Rows][Columns];
};

template <int Value>
struct Constant {
  static constexpr int value = Value;
};

/// Calls `function` with a Constant for each channel.
template <class Function>
__forceinline__ void for_each_channel(const Function& function) {
  function(Constant<0>());
  function(Constant<1>());
  function(Constant<2>());
  function(Constant<3>());
}

__forceinline__ int clamp_index(int index, int size) { return min(max(index, 0), size - 1); }

/// The widest access that divides a run of bytes.
constexpr int access_bytes(int bytes) { return bytes % 16 == 0 ? 16 : bytes & -bytes; }

template <int Bytes>
__forceinline__ void read_words(const char* from, unsigned (&words)[(Bytes + 3) / 4]) {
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
      words[i] = *reinterpret_cast<const unsigned short*>(from);
    }
  }
}

template <int Bytes>
__forceinline__ void write_words(char* to, const unsigned (&words)[(Bytes + 3) / 4]) {
  constexpr int width = access_bytes(Bytes);
#pragma unroll
  for (int i = 0; i < Bytes / width; ++i) {
    if constexpr (width == 16) {
      __stwb(reinterpret_cast<uint4*>(to) + i,
             uint4{words[4 * i], words[4 * i + 1], words[4 * i + 2], words[4 * i + 3]});
    } else if constexpr (width == 8) {
      __stwb(reinterpret_cast<uint2*>(to) + i, uint2{words[2 * i], words[2 * i + 1]});
    } else if constexpr (width == 4) {
      reinterpret_cast<unsigned*>(to)[i] = words[i];
    } else if constexpr (width == 2) {
      reinterpret_cast<unsigned short*>(to)[i] = words[i / 2] >> 16 * (i % 2);
    } else {
      to[i] = static_cast<char>(words[i / 4] >> 8 * (i % 4));
    }
  }
}

// An integer in the low bits of 2^23 is that float plus the integer. Going through it, a conversion
// either way is one multiply-add, at several times the rate of the conversion instructions.
constexpr unsigned bias_bits = 0x4B000000;
constexpr float bias = 8388608.0F;

/// The sample at byte `at` of `word`.
__forceinline__ float decode(const Layout& layout, unsigned word, int at) {
  if (layout.bytes == 4) return __uint_as_float(word);
  const unsigned selector = layout.bytes == 1 ? 0x7440 + at : at == 0 ? 0x7410 : 0x7432;
  const float scale = 1.0F / (layout.maximum << layout.shift);
  return fmaf(__uint_as_float(__byte_perm(word, bias_bits, selector)), scale, -bias * scale);
}

/// The sample in the low bytes of the result; the others hold rubbish.
__forceinline__ unsigned encode(const Layout& layout, float value) {
  if (layout.bytes == 4) return __float_as_uint(value);
  return __float_as_uint(fmaf(__saturatef(value), layout.maximum, bias)) << layout.shift;
}

__forceinline__ char* address(const View& view, const Layout& layout, int x, int y) {
  return view.data + y * view.row_stride +
         (layout.strided    ? x * view.column_stride
          : layout.mirrored ? -x * layout.step
                            : x * layout.step);
}

/// At any alignment, with `x` clamped.
__forceinline__ float read_sample(const View& view, const Layout& layout, int x, int y) {
  const auto* bytes =
      reinterpret_cast<const unsigned char*>(address(view, layout, clamp_index(x, view.width), y));
  unsigned word = 0;
#pragma unroll
  for (int i = 0; i < layout.bytes; ++i) word |= static_cast<unsigned>(bytes[i]) << 8 * i;
  return decode(layout, word, 0);
}

struct Layouts {
  Layout of[4];
};

/// The first channel of a plane. Channels that address the plane through it share their loads.
constexpr int leader_of(const Layouts& layouts, int channel) {
  int leader = 0;
  while (layouts.of[leader].bytes == 0 || layouts.of[leader].plane != layouts.of[channel].plane) ++leader;
  return leader;
}

template <class S, int Channel, int Count, bool Whole>
__forceinline__ void read_run(const SweepArguments& sweep, int x, int y, float* out) {
  constexpr Layout layout = S::loads().of[Channel];
  if constexpr (Whole && Count == 1) {
    const View& view = sweep.loads[Channel];
    const char* sample = address(view, layout, x, clamp_index(y, view.height));
    out[0] = decode(layout,
                    layout.bytes == 4   ? *reinterpret_cast<const unsigned*>(sample)
                    : layout.bytes == 2 ? *reinterpret_cast<const unsigned short*>(sample)
                                        : *sample,
                    0);
  } else if constexpr (Whole) {
    constexpr int leader = leader_of(S::loads(), Channel);
    constexpr int leader_offset = S::loads().of[leader].offset;
    const View& view = sweep.loads[leader];
    unsigned words[(Count * layout.step + 3) / 4];
    read_words<Count * layout.step>(
        address(view, layout, layout.mirrored ? x + Count - 1 : x, clamp_index(y, view.height)) -
            leader_offset,
        words);
#pragma unroll
    for (int i = 0; i < Count; ++i) {
      const int at = layout.offset + (layout.mirrored ? Count - 1 - i : i) * layout.step;
      out[i] = decode(layout, words[at / 4], at % 4);
    }
  } else {
    const View& view = sweep.loads[Channel];
#pragma unroll
    for (int i = 0; i < Count; ++i) out[i] = read_sample(view, layout, x + i, clamp_index(y, view.height));
  }
}

/// Pixel `index` of a run of subsampled `samples`, which have one more on each side.
template <class Sample>
__forceinline__ float spread(const Sample& samples, int index, int shift, bool smooth, float phase) {
  const float own = samples((index >> shift) + 1);
  if (!smooth) return own;
  const bool second = index % 2 != 0;
  return fmaf(samples((index >> 1) + (second ? 2 : 0)) - own, (second ? 1 - phase : phase) / 2, own);
}

template <class S, int Channel, bool Whole, int Columns, int Rows>
__forceinline__ void load_channel(const SweepArguments& sweep, const FrameInfo& frame, int x, int y,
                                  float (&out)[Rows][Columns]) {
  constexpr Layout layout = S::loads().of[Channel];
  constexpr int count = Columns >> layout.shift_x;
  constexpr int rows = Rows >> layout.shift_y;
  const View& view = sweep.loads[Channel];
  x >>= layout.shift_x;
  y >>= layout.shift_y;
  float stored[rows + 2][count + 2];
#pragma unroll
  for (int row = layout.smooth_y ? -1 : 0; row < rows + layout.smooth_y; ++row) {
    read_run<S, Channel, count, Whole>(sweep, x, y + row, &stored[row + 1][1]);
    if constexpr (layout.smooth_x) {
      stored[row + 1][0] = read_sample(view, layout, x - 1, clamp_index(y + row, view.height));
      stored[row + 1][count + 1] = read_sample(view, layout, x + count, clamp_index(y + row, view.height));
    }
  }
#pragma unroll
  for (int row = 0; row < Rows; ++row) {
    const auto in_row = [&](int column) {
      return spread([&](int r) { return stored[r][column]; }, row, layout.shift_y, layout.smooth_y,
                    frame.chroma_phase_y);
    };
#pragma unroll
    for (int i = 0; i < Columns; ++i)
      out[row][i] = spread(in_row, i, layout.shift_x, layout.smooth_x, frame.chroma_phase_x);
  }
}

/// `x` is a multiple of `Columns`; `width` is that of the grid that is read.
template <class S, int Columns, int Rows>
__forceinline__ void load(const SweepArguments& sweep, const FrameInfo& frame, int x, int y, int width,
                          Patch<Columns, Rows>& patch) {
  const auto load_all = [&](auto whole) {
    for_each_channel([&](auto channel) {
      constexpr int c = decltype(channel)::value;
      if constexpr (S::loads().of[c].bytes != 0)
        load_channel<S, c, decltype(whole)::value>(sweep, frame, x, y, patch.at[c]);
    });
  };
  if (!S::strided && sweep.loads_aligned && x >= 0 && x + Columns <= width) {
    load_all(Constant<1>());
  } else {
    load_all(Constant<0>());
  }
}

/// The code of sample `i` in row `row`: the mean of the pixels that it covers.
template <int Columns, int Rows>
__forceinline__ unsigned gather(const Layout& layout, const float (&pixels)[Rows][Columns], int i, int row) {
  const int x = i << layout.shift_x;
  const int y = row << layout.shift_y;
  float sum = pixels[y][x];
  if (layout.shift_x != 0) sum += pixels[y][x + 1];
  if (layout.shift_y != 0) sum += pixels[y + 1][x];
  if (layout.shift_x != 0 && layout.shift_y != 0) sum += pixels[y + 1][x + 1];
  return encode(layout, sum * (1.0F / (1 << (layout.shift_x + layout.shift_y))));
}

template <class S, int Leader, int Columns, int Rows>
__forceinline__ void store_plane(const SweepArguments& sweep, int x, int y,
                                 const Patch<Columns, Rows>& patch) {
  constexpr Layout layout = S::stores().of[Leader];
  constexpr int bytes = (Columns >> layout.shift_x) * layout.step;
  const View& view = sweep.stores[Leader];
#pragma unroll
  for (int row = 0; row < Rows >> layout.shift_y; ++row) {
    const int line = (y >> layout.shift_y) + row;
    if (line >= view.height) break;
    unsigned codes[bytes / layout.bytes + 3] = {};
    for_each_channel([&](auto channel) {
      constexpr Layout own = S::stores().of[decltype(channel)::value];
      if constexpr (own.bytes != 0 && own.plane == S::stores().of[Leader].plane) {
#pragma unroll
        for (int i = 0; i < Columns >> own.shift_x; ++i) {
          codes[(own.offset + i * own.step) / own.bytes] =
              gather(own, patch.at[decltype(channel)::value], i, row);
        }
      }
    });
    unsigned words[(bytes + 3) / 4];
#pragma unroll
    for (int i = 0; i < (bytes + 3) / 4; ++i) {
      const unsigned* c = codes + i * (4 / layout.bytes);
      if constexpr (layout.bytes == 4) words[i] = c[0];
      if constexpr (layout.bytes == 2) words[i] = __byte_perm(c[0], c[1], 0x5410);
      if constexpr (layout.bytes == 1)
        words[i] = __byte_perm(__byte_perm(c[0], c[1], 0x40), __byte_perm(c[2], c[3], 0x40), 0x5410);
    }
    char* to = address(view, layout, x >> layout.shift_x, line) - layout.offset;
    if (sweep.stores_aligned && x + Columns <= sweep.width) {
      write_words<bytes>(to, words);
    } else {
      // A row of YUYV ends on a whole pair of pixels.
      constexpr Layout chroma = S::stores().of[1];
      constexpr bool paired = layout.step < chroma.step && layout.plane == chroma.plane;
      const int left = (view.width + (paired ? view.width % 2 : 0) - (x >> layout.shift_x)) * layout.step;
#pragma unroll
      for (int i = 0; i < bytes; ++i) {
        if (i < left) to[i] = static_cast<char>(words[i / 4] >> 8 * (i % 4));
      }
    }
  }
}

template <class S, int Columns, int Rows>
__forceinline__ void store(const SweepArguments& sweep, int x, int y, const Patch<Columns, Rows>& patch) {
  for_each_channel([&](auto channel) {
    constexpr int c = decltype(channel)::value;
    if constexpr (S::stores().of[c].bytes != 0) {
      if constexpr (leader_of(S::stores(), c) == c) store_plane<S, c>(sweep, x, y, patch);
    }
  });
}

}  // namespace framefuse::device
