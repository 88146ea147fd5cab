#pragma once

#include <array>
#include <memory>
#include <optional>
#include <string>
#include <variant>
#include <vector>

#include "kernels/orientation.hpp"
#include "kernels/portable/arguments.hpp"

namespace framefuse {

struct UserKernel;

constexpr int divide_up(int value, int divisor) { return (value + divisor - 1) / divisor; }

struct Size {
  int width = 0;
  int height = 0;

  [[nodiscard]] Size halved(int shift_x, int shift_y) const {
    return {(width + shift_x) >> shift_x, (height + shift_y) >> shift_y};
  }
};

struct Rectangle {
  int x = 0;
  int y = 0;
  Size size;
};

/// A part of a plane, turned.
struct Reframing {
  Rectangle part;
  Orientation orientation;
};

/// Where one channel is loaded or stored.
struct Access {
  static constexpr int input = -1;
  static constexpr int output = -2;

  Layout layout;
  int storage = input;
  // Where the plane lies in a storage; the pitch is in samples.
  std::size_t start = 0;
  int pitch = 0;
  Size size{};
  int age = 0;  ///< In a history, the frames to go back.
  std::vector<Reframing> reframings{};

  [[nodiscard]] bool used() const { return layout.bytes != 0; }
};

/// A channel that an operation reads as a Source. Until the planner gives it its access, a `hold` that is
/// not negative says which held picture it is from; the offset is then added to that picture's.
struct SourceRef {
  int hold = -1;
  int channel = 0;
  Lattice lattice{};
  Access access{};
  float scale = 1;
  float offset = 0;
};

/// An affine map of the channels; column 4 is the offset. Alpha and colour never mix.
/// Which entries are zero shapes the code, so no entry may follow a numeric parameter.
struct Matrix {
  using Row = std::array<double, 5>;
  std::array<Row, 4> rows{{{1, 0, 0, 0, 0}, {0, 1, 0, 0, 0}, {0, 0, 1, 0, 0}, {0, 0, 0, 1, 0}}};

  [[nodiscard]] ChannelSet inputs_of(int row) const;
  /// This map, followed by `next`.
  [[nodiscard]] Matrix then(const Matrix& next) const;
};

/// A function in a filter's file, such as "adjust::Luma".
struct Arithmetic {
  std::string name;
  int channel = 0;  ///< The one that the function sees as its first.
  int rows = 0;     ///< Where not 0, the GPU gives each thread a narrow patch of this many rows.
  /// Where not negative, every read of a source is `read` at a constant offset of at most this many samples.
  int reach = -1;
  int often_one =
      -1;  ///< A value at which the function skips work if it is 1: the GPU asks once for a patch.
  bool placeless = false;  ///< The result depends only on the channels, the values and the table.
  bool slanted =
      false;  ///< A row of pixels may read many rows of a source, so the GPU gives a warp a squarer area.
};

/// Four float planes in one of the plan's storages.
struct PictureRef {
  int storage = -1;
  Size size;
  int pitch = 0;
};

struct KernelCall {
  std::shared_ptr<const UserKernel> kernel;
  /// The kernel's input, whose size is the grid's, and its last output, each with no storage where unused;
  /// then its images.
  std::vector<PictureRef> pictures;
  Size picture;  ///< The whole picture, also while one field is filtered.

  [[nodiscard]] bool has_pictures() const { return pictures[0].storage >= 0 || pictures.size() > 2; }
};

/// One per-pixel step.
struct Op {
  std::string label;
  ChannelSet reads = 0;
  ChannelSet writes = 0;
  std::variant<Matrix, Arithmetic, KernelCall> code;
  std::vector<float> values{};
  int table = -1;  ///< A storage.
  std::vector<SourceRef> sources{};

  static Op affine(std::string label, const Matrix& matrix);
};

inline bool is_matrix(const Op& op) { return std::holds_alternative<Matrix>(op.code); }

/// Appends `op`, folding a matrix into one that precedes it.
void append(std::vector<Op>& ops, Op op);

struct Slice {
  std::vector<Op> ops;
  ChannelSet needs = 0;  ///< The channels that must be loaded.
};

/// The least work that gives the same `wanted` channels as `ops`.
Slice slice(std::vector<Op> ops, ChannelSet wanted);

/// Whether `ops` give the luma and the chroma among `wanted` each from its own kind.
bool keeps_chroma_apart(const std::vector<Op>& ops, ChannelSet wanted);

/// Sets the channels that `ops` leave constant, so that they need not be stored or filtered.
Op refill(const std::vector<Op>& ops);

}  // namespace framefuse
