// What a pass is given. NVRTC and the compiler of users' kernels read this too: no standard headers.
#pragma once

namespace framefuse {

/// A set of the channels 0 to 3, which hold Y U V A or R G B A.
using ChannelSet = unsigned;
inline constexpr ChannelSet luma_channel = 0b0001;
inline constexpr ChannelSet chroma_channels = 0b0110;
inline constexpr ChannelSet colour_channels = 0b0111;
inline constexpr ChannelSet alpha_channel = 0b1000;
inline constexpr ChannelSet all_channels = 0b1111;

constexpr bool contains(ChannelSet set, int channel) { return ((set >> channel) & 1U) != 0; }

/// How one channel is stored. Loads give, and stores take, the code value over `maximum`.
struct Layout {
  int bytes = 0;  ///< 1 or 2 for integers, 4 for float; 0 where the channel is not loaded or stored.
  int plane = 0;  ///< Channels with the same number are interleaved.
  int offset = 0;
  int step = 0;
  int maximum = 1;
  int shift = 0;
  int shift_x = 0;  ///< 1 where a sample covers two columns of the sweep. Stores average.
  int shift_y = 0;
  bool smooth_x = false;  ///< Loads interpolate between such samples instead of repeating them.
  bool smooth_y = false;
  bool strided = false;   ///< Neighbours are not `step` bytes apart, as where the picture is transposed.
  bool mirrored = false;  ///< They are, but backwards.
};

/// One channel's samples, upright.
struct View {
  char* data = nullptr;
  long long column_stride = 0;
  long long row_stride = 0;
  int width = 0;
  int height = 0;
};

/// R G B A as four float planes, one after the other.
struct Picture {
  const float* data = nullptr;
  int width = 0;
  int height = 0;
  int pitch = 0;  ///< In floats.
};

/// Where a grid's samples lie in the picture, whose first pixel has its centre at (0.5, 0.5).
struct Lattice {
  float origin_x = 0.5F;
  float origin_y = 0.5F;
  float spacing_x = 1;
  float spacing_y = 1;
};

/// One channel of a picture that an operation reads where it likes. A value is sample * scale + offset.
struct Source {
  /// The part that the GPU's code takes as arguments; the rest is compiled in.
  struct Samples {
    View view;
    float scale = 1;
    float offset = 0;
    Lattice lattice;
  };

  /// On the GPU, the values around the pixel, in registers.
  struct Near {
    const float* centre = nullptr;
    int pitch = 0;  ///< 0 where they are not there.
  };

  const Samples* samples = nullptr;
  int bytes = 0;  ///< 0 where every value is the offset.
  int step = 0;
  int shift_x = 0;  ///< 1 where a sample covers two columns of the sweep.
  int shift_y = 0;
  bool aligned = false;  ///< Samples lie on multiples of their size.
  Near near{};
};

struct FrameInfo {
  int width = 0;  ///< For a user's kernel: of the whole upright picture, also while one field is filtered.
  int height = 0;
  int row_step = 1;  ///< Row y of a sweep is row y * row_step + first_row of the picture.
  int first_row = 0;
  int number = 0;
  int first_field = -1;  ///< 0 for top, 1 for bottom, -1 where the frame is progressive.
  float time = 0;
  float chroma_phase_x = 0;  ///< A chroma sample's distance from the first luma sample that it covers.
  float chroma_phase_y = 0;
};

/// What one operation reads besides its pixel.
struct Arguments {
  const float* values = nullptr;
  const float* table = nullptr;
  const Picture* pictures = nullptr;
  const Source* sources = nullptr;
};

/// Columns x to x + count of row y on the CPU. The arrays are padded to whole vectors.
struct Strip {
  float* channels[4] = {};
  int x = 0;
  int y = 0;
  int count = 0;
  const FrameInfo* frame = nullptr;
  Lattice lattice;
};

using StripFunction = void (*)(const Strip& strip, const Arguments& arguments);

/// The per-pixel operations of one filter.
template <class... Op>
struct OpList {};

inline constexpr int max_convolution_radius = 16;

/// What the operations of one pass may take together; the planner splits longer runs.
inline constexpr int max_pass_values = 288;
inline constexpr int max_pass_tables = 16;
inline constexpr int max_pass_pictures = 12;
inline constexpr int max_pass_sources = 24;

}  // namespace framefuse
