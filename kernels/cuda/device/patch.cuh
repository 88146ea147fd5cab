// A thread's patch of pixels, and how its samples lie in memory.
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

struct Layouts {
  Layout of[4];
};

/// The first channel of a plane, through which the whole plane is addressed.
constexpr int leader_of(const Layouts& layouts, int channel) {
  int leader = 0;
  while (layouts.of[leader].bytes == 0 || layouts.of[leader].plane != layouts.of[channel].plane) ++leader;
  return leader;
}

/// `P::layouts()` describes the planes that a sweep loads or stores, here and in the files that use this.
template <class P>
constexpr ChannelSet channels_in() {
  ChannelSet channels = 0;
  for (int c = 0; c < 4; ++c) channels |= P::layouts().of[c].bytes != 0 ? 1U << c : 0;
  return channels;
}

template <class P>
constexpr ChannelSet channels_led_by(int leader) {
  ChannelSet channels = 0;
  for (int c = 0; c < 4; ++c)
    channels |= contains(channels_in<P>(), c) && leader_of(P::layouts(), c) == leader ? 1U << c : 0;
  return channels;
}

template <class P>
constexpr ChannelSet leaders_in() {
  ChannelSet leaders = 0;
  for (int c = 0; c < 4; ++c) leaders |= channels_led_by<P>(c) != 0 ? 1U << c : 0;
  return leaders;
}

/// Calls `function` with a Constant for each of `Channels`.
template <ChannelSet Channels, class Function>
__forceinline__ void for_each(const Function& function) {
  if constexpr (contains(Channels, 0)) function(Constant<0>());
  if constexpr (contains(Channels, 1)) function(Constant<1>());
  if constexpr (contains(Channels, 2)) function(Constant<2>());
  if constexpr (contains(Channels, 3)) function(Constant<3>());
}

__forceinline__ int clamp_index(int index, int size) { return max(min(index, size - 1), 0); }

/// The widest access that divides a run of bytes.
constexpr int access_bytes(int bytes) { return bytes % 16 == 0 ? 16 : bytes & -bytes; }

/// Of a plane under `columns` pixels.
constexpr int bytes_under(const Layout& layout, int columns) {
  return (columns >> layout.shift_x) * layout.step;
}

/// `x` and `y` are not negative.
__forceinline__ char* address(const View& view, const Layout& layout, unsigned x, unsigned y) {
  char* row = view.data + y * view.row_stride;
  return layout.strided    ? row + x * view.column_stride
         : layout.mirrored ? row - x * layout.step
                           : row + x * layout.step;
}

// An integer in the low bits of 2^23 is that float plus the integer. Going through it, a conversion
// either way is one multiply-add, at several times the rate of the conversion instructions.
constexpr unsigned bias_bits = 0x4B000000;
constexpr float bias = 8388608.0F;

}  // namespace framefuse::device
