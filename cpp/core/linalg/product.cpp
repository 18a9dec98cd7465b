#include "core/linalg/product.hpp"

namespace ambilearn {
namespace {

using blas::Use;

constexpr Index kEnoughTasks = 16;
constexpr Index kStep = 2048;  // of the depth, between two checkpoints

Use flipped(Use use) { return use == Use::kPlain ? Use::kTransposed : Use::kPlain; }

// A matrix as it stands in a product.
template <class T>
struct Operand {
  MatrixIn<T> stored;
  Use use;

  Index rows() const { return use == Use::kPlain ? stored.rows() : stored.cols(); }
  Index cols() const { return use == Use::kPlain ? stored.cols() : stored.rows(); }
  auto block(Index row, Index column, Index rows, Index columns) const {
    return use == Use::kPlain ? stored.block(row, column, rows, columns)
                              : stored.block(column, row, columns, rows);
  }
};

// With `lower`, b is the transpose of a.
template <class T>
void add_blocks(Context& context, Operand<T> a, Operand<T> b, bool lower, MatrixOut<T> out) {
  const Index depth = a.cols();
  require(out.rows() == a.rows() && out.cols() == b.cols() && b.rows() == depth,
          "The factors and their product differ in shape.");
  if (out.size() == 0 || depth == 0) return;
  // Large blocks spread BLAS's cost of packing; small ones keep the threads of a small job even.
  const bool deep = depth >= std::max(kStep, 8 * out.rows());
  const Index height =
      deep || out.rows() > 4000 ? 768 : std::max<Index>(96, out.rows() / 6 / 48 * 48);
  const Index width = lower || out.rows() > height ? 3072 : 768;
  struct Block {
    Index row, column, rows, columns;
  };
  std::vector<Block> blocks;
  for (Index row = (out.rows() - 1) / height * height; row >= 0; row -= height) {
    const Index rows = std::min(height, out.rows() - row), end = lower ? row : out.cols();
    for (Index column = 0; column < end; column += width) {
      blocks.push_back({row, column, rows, std::min(width, end - column)});
    }
    if (lower) blocks.push_back({row, row, rows, rows});
  }
  // A small result of long rows is cut along them too, and the parts are added in their order.
  const Index count = blocks.size();
  const Index parts = std::max<Index>(1, std::min(kEnoughTasks / count, 4 * depth / kStep));
  std::vector<Matrix<T>> sums(parts - 1, Matrix<T>::Zero(parts > 1 ? out.rows() : 0, out.cols()));

  context.parallel_for(count * parts, [&](Index task, int) {
    const auto [row, column, rows, columns] = blocks[task / parts];
    const Index part = task % parts, end = depth * (part + 1) / parts;
    MatrixOut<T> whole = part == 0 ? out : MatrixOut<T>(sums[part - 1]);
    auto target = whole.block(row, column, rows, columns);
    for (Index first = depth * part / parts; first < end; first += kStep) {
      const Index size = std::min(kStep, end - first);
      if (lower && row == column) {
        blas::gram<T>(1, a.block(row, first, rows, size), a.use, 1, target);
      } else {
        blas::multiply<T>(1, a.block(row, first, rows, size), a.use,
                          b.block(first, column, size, columns), b.use, 1, target);
      }
      context.checkpoint();
    }
  });
  for (const Matrix<T>& sum : sums) out += sum;
}

}  // namespace

template <class T>
void add_product(Context& context, MatrixIn<T> a, Use use_a, MatrixIn<T> b, Use use_b,
                 MatrixOut<T> out) {
  add_blocks<T>(context, {a, use_a}, {b, use_b}, false, out);
}

template <class T>
void add_gram(Context& context, MatrixIn<T> a, Use use, MatrixOut<T> out) {
  add_blocks<T>(context, {a, use}, {a, flipped(use)}, true, out);
}

void add_single_gram(Context& context, MatrixIn<float> a, bool wide, MatrixOut<double> out) {
  const Index order = a.cols();
  require(out.rows() == order && out.cols() == order, "The sum has the wrong shape.");
  constexpr Index kHeight = 64, kWidened = 1024;
  const auto for_rows = [&](Index count, auto body) {
    context.parallel_for(block_count(count, kHeight), [&](Index task, int) {
      for (Index row = task * kHeight; row < std::min(count, (task + 1) * kHeight); ++row)
        body(row);
    });
  };
  context.with_threads([&] {
    if (wide) {
      Matrix<double> part(std::min(kWidened, a.rows()), order);
      for (Index first = 0; first < a.rows(); first += kWidened) {
        const Index rows = std::min(kWidened, a.rows() - first);
        for_rows(rows, [&](Index row) { part.row(row) = a.row(first + row).cast<double>(); });
        add_gram<double>(context, part.topRows(rows), Use::kTransposed, out);
      }
      return;
    }
    Matrix<float> sum(order, order);
    for_rows(order, [&](Index row) { sum.row(row).setZero(); });
    add_gram<float>(context, a, Use::kTransposed, sum);
    for_rows(order, [&](Index row) {
      out.row(row).head(row + 1) += sum.row(row).head(row + 1).cast<double>();
    });
  });
}

void times_transposed_lower(Context& context, MatrixIn<float> lower, MatrixOut<float> rows) {
  require(lower.rows() == rows.cols() && lower.cols() == rows.cols(), "The shapes do not match.");
  constexpr Index kHeight = 512;
  context.parallel_for(block_count(rows.rows(), kHeight), [&](Index task, int) {
    const Index first = task * kHeight;
    blas::multiply_lower<float>(1, lower, Use::kTransposed, blas::Side::kRight,
                                rows.middleRows(first, std::min(kHeight, rows.rows() - first)));
  });
}

template <class T>
void mirror_lower(Context& context, MatrixOut<T> matrix) {
  require(matrix.rows() == matrix.cols(), "Only a square matrix has a mirror image.");
  constexpr Index kSide = 64;
  const Index order = matrix.rows(), stride = matrix.outerStride();
  T* values = matrix.data();
  context.parallel_for(block_count(order, kSide), [=](Index task, int) {
    const Index top = task * kSide, bottom = std::min(top + kSide, order);
    for (Index left = top; left < order; left += kSide) {
      for (Index row = top; row < bottom; ++row) {
        for (Index column = std::max(left, row + 1); column < std::min(left + kSide, order);
             ++column) {
          values[row * stride + column] = values[column * stride + row];
        }
      }
    }
  });
}

#define AMBILEARN_INSTANTIATE(T)                                                            \
  template void add_product<T>(Context&, MatrixIn<T>, Use, MatrixIn<T>, Use, MatrixOut<T>); \
  template void add_gram<T>(Context&, MatrixIn<T>, Use, MatrixOut<T>);                      \
  template void mirror_lower<T>(Context&, MatrixOut<T>);
AMBILEARN_INSTANTIATE(float)
AMBILEARN_INSTANTIATE(double)

}  // namespace ambilearn
