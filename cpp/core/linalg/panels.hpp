// Small matrix products held in registers, for kernels that reduce or transform each tile at once.
// BLAS would pack the same right operand again for every tile, and could not fuse the second step.
#pragma once

#include <algorithm>

#include "core/runtime/simd.hpp"

namespace ambilearn {

// Columns in a panel: two cache lines.
template <class T>
constexpr Index kPanelWidth = 128 / sizeof(T);
// Left rows multiplied at once; row blocks are best a multiple of it.
constexpr int kRowGroup = 6;

// The right operand of a product, depth x columns, stored in panels and padded with zeros.
template <class T>
class Panels {
 public:
  static constexpr Index width = kPanelWidth<T>;

  Panels() = default;
  Panels(Index depth, Index columns) { reset(depth, columns); }
  void reset(Index depth, Index columns) {
    depth_ = depth;
    columns_ = columns;
    values_.assign(depth * padded_columns(), T(0));
  }

  Index depth() const { return depth_; }
  Index columns() const { return columns_; }
  Index padded_columns() const { return round_up(columns_, width); }
  // Steps through the depth are `width` apart.
  T* at(Index step, Index column) { return values_.data() + offset(step, column); }
  const T* at(Index step, Index column) const { return values_.data() + offset(step, column); }

  template <class Source>
  void set_column(Index column, const Source* source) {
    T* target = at(0, column);
    for (Index step = 0; step < depth_; ++step) target[step * width] = static_cast<T>(source[step]);
  }

 private:
  Index offset(Index step, Index column) const {
    return (column / width * depth_ + step) * width + column % width;
  }

  Index depth_ = 0, columns_ = 0;
  Buffer<T> values_;
};

// The left operand: entry (row, step) is at data[row * row_stride + step * step_stride].
template <class T>
struct LeftOperand {
  const T* data;
  Index rows, row_stride, step_stride = 1;
};

// What one step adds to an entry of a product. A distance puts its own term in place of this.
struct Times {
  template <class T, class Register>
  static Register term(T left, const Register& right) {
    return left * right;
  }
};

namespace detail {
struct Nothing {
  void operator()(Index, Index) const {}
};

template <int Rows, class Term, class T, class Width, class Finish, class Step>
AMBILEARN_INLINE void multiply_group(const LeftOperand<T>& left, Index first, const T* panel,
                                     Index depth, Finish& finish, Step& on_step) {
  using L = Lanes<T, Width>;
  for (Index column = 0; column < kPanelWidth<T>; column += 2 * L::count) {
    typename L::Type low[Rows] = {}, high[Rows] = {};
    const T* factors = left.data + first * left.row_stride;
    for (Index step = 0; step < depth; ++step) {
      on_step(first, step);
      const auto right_low = L::load(panel + step * kPanelWidth<T> + column);
      const auto right_high = L::load(panel + step * kPanelWidth<T> + column + L::count);
#pragma GCC unroll 6
      for (int row = 0; row < Rows; ++row) {
        const T factor = factors[row * left.row_stride + step * left.step_stride];
        low[row] += Term::term(factor, right_low);
        high[row] += Term::term(factor, right_high);
      }
    }
#pragma GCC unroll 6
    for (int row = 0; row < Rows; ++row) {
      finish(first + row, column, low[row]);
      finish(first + row, column + L::count, high[row]);
    }
  }
}
}  // namespace detail

// Multiplies `left` by `depth` steps of one panel, inside `vectorised`, and hands each register of
// the result to finish(row, column within the panel, lanes). on_step(first row of the group, step)
// runs in the innermost loop: the place to prefetch a left operand that comes from main memory.
template <class Term = Times, class T, class Width, class Finish, class Step = detail::Nothing>
AMBILEARN_INLINE void multiply_panel(Width, const LeftOperand<T> left, const T* panel, Index depth,
                                     Finish finish, Step on_step = {}) {
  Index row = 0;
  for (; row + kRowGroup <= left.rows; row += kRowGroup) {
    detail::multiply_group<kRowGroup, Term, T, Width>(left, row, panel, depth, finish, on_step);
  }
  for (; row + 2 <= left.rows; row += 2) {
    detail::multiply_group<2, Term, T, Width>(left, row, panel, depth, finish, on_step);
  }
  if (row < left.rows)
    detail::multiply_group<1, Term, T, Width>(left, row, panel, depth, finish, on_step);
}

// out = left * right. Rows of `out` need room for right.padded_columns().
template <class T>
void multiply(const LeftOperand<T>& left, const Panels<T>& right, T* out, Index out_stride);

}  // namespace ambilearn
