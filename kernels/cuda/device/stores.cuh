// Stores a thread's patch, in the widest words that its place allows.
#pragma once

#include "kernels/cuda/device/patch.cuh"

namespace framefuse::device {

/// As one store: an assignment may be split.
template <class T>
__forceinline__ void write_as(char* to, int index, T value) {
  __stwb(reinterpret_cast<T*>(to) + index, value);
}

template <int Bytes>
__forceinline__ void write_aligned(char* to, const unsigned* words) {
  constexpr int width = access_bytes(Bytes);
  static_assert(width >= 4 || Bytes == 2);
#pragma unroll
  for (int i = 0; i < Bytes / width; ++i) {
    if constexpr (width == 16) {
      write_as(to, i, uint4{words[4 * i], words[4 * i + 1], words[4 * i + 2], words[4 * i + 3]});
    } else if constexpr (width == 8) {
      write_as(to, i, uint2{words[2 * i], words[2 * i + 1]});
    } else if constexpr (width == 4) {
      write_as(to, i, words[i]);
    } else {
      write_as(to, i, static_cast<unsigned short>(words[i]));
    }
  }
}

__forceinline__ void write_few(char* to, unsigned word, int bytes) {
#pragma unroll
  for (int i = 0; i < 3; ++i) {
    if (i < bytes) to[i] = static_cast<char>(word >> 8 * i);
  }
}

/// The first `bytes` of `words`, which has one to spare, at any alignment.
template <int Words>
__forceinline__ void write_unaligned(char* to, const unsigned* words, int bytes) {
  const int head = min(static_cast<int>(-reinterpret_cast<long long>(to) & 3), bytes);
  const int whole = (bytes - head) >> 2;
  write_few(to, words[0], head);
  unsigned tail = 0;
#pragma unroll
  for (int i = 0; i < Words; ++i) {
    const unsigned word = __funnelshift_r(words[i], words[i + 1], 8 * head);
    if (i < whole) reinterpret_cast<unsigned*>(to + head)[i] = word;
    if (i == whole) tail = word;
  }
  write_few(to + head + 4 * whole, tail, (bytes - head) & 3);
}

/// The sample in the low bytes of the result; the others hold rubbish.
__forceinline__ unsigned encode(const Layout& layout, float value) {
  if (layout.bytes == 4) return __float_as_uint(value);
  return __float_as_uint(fmaf(__saturatef(value), layout.maximum, bias)) << layout.shift;
}

/// The code of sample `i` in row `row`: the mean of the pixels that it covers.
template <int Columns, int Rows>
__forceinline__ unsigned code_of(const Layout& layout, const float (&pixels)[Rows][Columns], int i, int row) {
  const int x = i << layout.shift_x;
  const int y = row << layout.shift_y;
  float sum = pixels[y][x];
  if (layout.shift_x != 0) sum += pixels[y][x + 1];
  if (layout.shift_y != 0) sum += pixels[y + 1][x];
  if (layout.shift_x != 0 && layout.shift_y != 0) sum += pixels[y + 1][x + 1];
  return encode(layout, sum * (1.0F / (1 << (layout.shift_x + layout.shift_y))));
}

template <class P, int Leader, int Columns, class Code>
__forceinline__ void pack_row(const Code& code, int row, unsigned* words) {
  constexpr Layout plane = P::layouts().of[Leader];
  constexpr int bytes = bytes_under(plane, Columns);
  unsigned codes[bytes / plane.bytes + 3] = {};
  for_each<channels_led_by<P>(Leader)>([&](auto channel) {
    constexpr Layout own = P::layouts().of[decltype(channel)::value];
#pragma unroll
    for (int i = 0; i < Columns >> own.shift_x; ++i)
      codes[(own.offset + i * own.step) / own.bytes] = code(channel, i, row);
  });
#pragma unroll
  for (int i = 0; i < (bytes + 3) / 4; ++i) {
    const unsigned* c = codes + i * (4 / plane.bytes);
    if constexpr (plane.bytes == 4) words[i] = c[0];
    if constexpr (plane.bytes == 2) words[i] = __byte_perm(c[0], c[1], 0x5410);
    if constexpr (plane.bytes == 1)
      words[i] = __byte_perm(__byte_perm(c[0], c[1], 0x40), __byte_perm(c[2], c[3], 0x40), 0x5410);
  }
}

template <class P, int Leader, int Columns, int Rows, class Code>
__forceinline__ void store_plane(const SweepArguments& sweep, int x, int y, const Code& code) {
  constexpr Layout layout = P::layouts().of[Leader];
  constexpr int bytes = bytes_under(layout, Columns);
  constexpr int count = (bytes + 3) / 4;
  constexpr int rows = Rows >> layout.shift_y;
  const View& view = sweep.stores[Leader];
  unsigned words[rows][count + 1] = {};
#pragma unroll
  for (int row = 0; row < rows; ++row) pack_row<P, Leader, Columns>(code, row, words[row]);
  char* to = address(view, layout, x >> layout.shift_x, y >> layout.shift_y) - layout.offset;
  const int rows_left = view.height - (y >> layout.shift_y);
  // A storage's rows are padded to whole patches.
  if (P::always_aligned || (sweep.stores_aligned && x + Columns <= sweep.width)) {
#pragma unroll
    for (int row = 0; row < rows; ++row) {
      if (row < rows_left) write_aligned<bytes>(to + row * view.row_stride, words[row]);
    }
    return;
  }
  // A row of YUYV ends on a whole pair of pixels.
  constexpr Layout chroma = P::layouts().of[1];
  constexpr bool paired = layout.step < chroma.step && layout.plane == chroma.plane;
  const int left = (view.width + (paired ? view.width % 2 : 0) - (x >> layout.shift_x)) * layout.step;
#pragma unroll 1
  for (int done = 0; done < min(rows, rows_left); ++done, to += view.row_stride) {
    write_unaligned<count>(to, words[0], min(left, bytes));
#pragma unroll
    for (int i = 0; i < (rows - 1) * count; ++i)
      words[i / count][i % count] = words[i / count + 1][i % count];
  }
}

/// `code(channel, i, row)` gives a sample as `encode` does.
template <class P, int Columns, int Rows, class Code>
__forceinline__ void store_codes(const SweepArguments& sweep, int x, int y, const Code& code) {
  for_each<leaders_in<P>()>(
      [&](auto plane) { store_plane<P, decltype(plane)::value, Columns, Rows>(sweep, x, y, code); });
}

template <class P, int Columns, int Rows>
__forceinline__ void store(const SweepArguments& sweep, int x, int y, const Patch<Columns, Rows>& patch) {
  store_codes<P, Columns, Rows>(sweep, x, y, [&](auto channel, int i, int row) {
    constexpr Layout layout = P::layouts().of[decltype(channel)::value];
    return code_of(layout, patch.at[decltype(channel)::value], i, row);
  });
}

}  // namespace framefuse::device
