#include "kernels/plan/op.hpp"

#include <algorithm>
#include <cmath>

namespace framefuse {
namespace {

/// Removes the rounding dust of a conversion followed by its inverse.
double snapped(double value) {
  const double whole = std::round(value);
  return std::abs(value - whole) < 1e-10 ? whole : value;
}

Op keep_rows(const Op& op, ChannelSet wanted) {
  Matrix kept;
  for (int row = 0; row < 4; ++row) {
    if (contains(wanted, row)) kept.rows[row] = std::get<Matrix>(op.code).rows[row];
  }
  return Op::affine(op.label, kept);
}

Slice drop_dead(const std::vector<Op>& ops, ChannelSet wanted) {
  Slice result{{}, wanted};
  for (std::size_t index = ops.size(); index-- > 0;) {
    Op op = is_matrix(ops[index]) ? keep_rows(ops[index], result.needs) : ops[index];
    if ((op.writes & result.needs) == 0) continue;
    result.needs = (result.needs & ~op.writes) | op.reads;
    result.ops.push_back(std::move(op));
  }
  std::reverse(result.ops.begin(), result.ops.end());
  return result;
}

std::array<std::optional<double>, 4> constants_after(const std::vector<Op>& ops) {
  std::array<std::optional<double>, 4> known;
  for (const Op& op : ops) {
    const auto before = known;
    const auto* matrix = std::get_if<Matrix>(&op.code);
    for (int row = 0; row < 4; ++row) {
      if (!contains(op.writes, row)) continue;
      known[row].reset();
      if (matrix == nullptr) continue;
      double sum = matrix->rows[row][4];
      bool constant = true;
      for (int column = 0; column < 4; ++column) {
        constant = constant && (matrix->rows[row][column] == 0 || before[column].has_value());
        sum += matrix->rows[row][column] * before[column].value_or(0);
      }
      if (constant) known[row] = sum;
    }
  }
  return known;
}

}  // namespace

ChannelSet Matrix::inputs_of(int row) const {
  ChannelSet inputs = 0;
  for (int column = 0; column < 4; ++column) {
    if (rows[row][column] != 0) inputs |= 1U << column;
  }
  return inputs;
}

Matrix Matrix::then(const Matrix& next) const {
  Matrix product;
  for (int row = 0; row < 4; ++row) {
    for (int column = 0; column < 5; ++column) {
      double sum = column == 4 ? next.rows[row][4] : 0;
      for (int inner = 0; inner < 4; ++inner) sum += next.rows[row][inner] * rows[inner][column];
      product.rows[row][column] = snapped(sum);
    }
  }
  return product;
}

Op Op::affine(std::string label, const Matrix& matrix) {
  Op op{std::move(label), 0, 0, matrix};
  for (int row = 0; row < 4; ++row) {
    if (matrix.rows[row] == Matrix().rows[row]) continue;
    op.writes |= 1U << row;
    op.reads |= matrix.inputs_of(row);
  }
  return op;
}

void append(std::vector<Op>& ops, Op op) {
  const auto* next = std::get_if<Matrix>(&op.code);
  const auto* last = ops.empty() ? nullptr : std::get_if<Matrix>(&ops.back().code);
  if (next != nullptr && last != nullptr) {
    op = Op::affine(ops.back().label + " + " + op.label, last->then(*next));
    ops.pop_back();
  }
  if (op.writes != 0) ops.push_back(std::move(op));
}

Slice slice(std::vector<Op> ops, ChannelSet wanted) {
  // Dropping an operation brings matrices together, and folding those may leave more to drop.
  while (true) {
    Slice result = drop_dead(ops, wanted);
    ops.clear();
    for (const Op& op : result.ops) append(ops, op);
    if (ops.size() == result.ops.size()) return result;
  }
}

bool keeps_chroma_apart(const std::vector<Op>& ops, ChannelSet wanted) {
  return (slice(ops, wanted & chroma_channels).needs & ~chroma_channels) == 0 &&
         (slice(ops, wanted & ~chroma_channels).needs & chroma_channels) == 0;
}

Op refill(const std::vector<Op>& ops) {
  Matrix fill;
  const auto constants = constants_after(ops);
  for (int channel = 0; channel < 4; ++channel) {
    if (const auto& constant = constants[channel]) fill.rows[channel] = {0, 0, 0, 0, *constant};
  }
  return Op::affine("fill", fill);
}

}  // namespace framefuse
