#pragma once

#include <array>
#include <memory>
#include <optional>
#include <string>
#include <variant>
#include <vector>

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
};

/// Four float planes in one of the plan's storages.
struct PictureRef {
  int storage = -1;
  Size size;
  int pitch = 0;
};

struct KernelCall {
  std::shared_ptr<const UserKernel> kernel;
  /// The kernel's input and its last output, each with no storage where unused; then its images.
  std::vector<PictureRef> pictures;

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

  static Op affine(std::string label, const Matrix& matrix);
};

/// Appends `op`, folding a matrix into one that precedes it.
void append(std::vector<Op>& ops, Op op);

struct Slice {
  std::vector<Op> ops;
  ChannelSet needs = 0;  ///< The channels that must be loaded.
};

/// The least work that gives the same `wanted` channels as `ops`.
Slice slice(std::vector<Op> ops, ChannelSet wanted);

/// The channels that hold one value everywhere after `ops`.
std::array<std::optional<double>, 4> constants_after(const std::vector<Op>& ops);

}  // namespace framefuse
