#include "core/cholesky.hpp"

#include <cmath>

#include "core/blas.hpp"
#include "core/product.hpp"

namespace ambilearn {
namespace {

using blas::Use;

// Subtracts the finished panel of columns [first, first + width) from all that lies below and
// right.
void update_trailing(Context& context, MatrixOut<double> matrix, Index first, Index width) {
  const Index start = first + width, rest = matrix.rows() - start;
  // Tall blocks spread BLAS's cost of packing; short ones keep the threads of a small job even.
  const Index height = rest > 3000 ? 768 : rest > 1000 ? 192 : 96;
  const Index blocks = block_count(rest, height);
  const auto panel = matrix.block(start, first, rest, width);
  context.parallel_for(blocks, [&](Index task, int) {
    const Index row = task * height, rows = std::min(height, rest - row);
    blas::solve_rows(matrix.block(first, first, width, width),
                     matrix.block(start + row, first, rows, width));
  });
  context.parallel_for(blocks, [&](Index task, int) {
    const Index row = (blocks - 1 - task) * height, rows = std::min(height, rest - row);
    blas::multiply(-1, panel.middleRows(row, rows), Use::kPlain, panel.topRows(row),
                   Use::kTransposed, 1, matrix.block(start + row, start, rows, row));
    blas::gram(-1, panel.middleRows(row, rows), Use::kPlain, 1,
               matrix.block(start + row, start + row, rows, rows));
  });
}

// Triangular solves on right-hand sides held in panels. For the dozen or so columns of a label
// matrix this is faster than BLAS, which would pack the whole factor each time.
class Substitution {
 public:
  Substitution(MatrixIn<double> factor, Index columns)
      : sides(factor.rows(), columns), factor_(factor), block_(kSolveBlock, columns) {}

  Panels<double> sides;

  // sides = inverse(L) * sides.
  void forward(Context& context) {
    for (Index first = 0; first < order(); first += kSolveBlock) {
      step(context, first, first + kSolveBlock, order(), factor_.outerStride(), 1);
    }
  }

  // sides = inverse(L') * sides.
  void backward(Context& context) {
    for (Index block = block_count(order(), kSolveBlock) - 1; block >= 0; --block) {
      step(context, block * kSolveBlock, 0, block * kSolveBlock, 1, factor_.outerStride());
    }
  }

 private:
  Index order() const { return factor_.rows(); }

  // Solves for the block at `first`, and removes it from rows [begin, end). The strides make the
  // factor read as L or as L'.
  void step(Context& context, Index first, Index begin, Index end, Index row_stride,
            Index step_stride) {
    const Index size = std::min(kSolveBlock, order() - first);
    const auto part = [&](Index row, Index rows) {
      const double* data = factor_.data() + row * row_stride + first * step_stride;
      return LeftOperand<double>{data, rows, row_stride, step_stride};
    };
    copy_block(first, size);
    apply(part(first, size), size, first, false, part(first, size).data);
    copy_block(first, size);
    // One run of tiles a thread, so that each knows which tile it will need next.
    const Index tiles = block_count(end - begin, kSolveBlock);
    const Index runs = std::min<Index>(tiles, context.threads());
    context.parallel_for(runs, [&](Index run, int) {
      for (Index tile = tiles * run / runs; tile < tiles * (run + 1) / runs; ++tile) {
        const Index row = begin + tile * kSolveBlock;
        const bool whole_next = row + 2 * kSolveBlock <= end && size == kSolveBlock;
        apply(part(row, std::min(kSolveBlock, end - row)), size, row, true,
              part(whole_next ? row + kSolveBlock : row, 0).data);
      }
    });
  }

  void copy_block(Index first, Index size) {
    for (Index column = 0; column < sides.columns(); column += sides.width) {
      std::copy_n(sides.at(first, column), size * sides.width, block_.at(0, column));
    }
  }

  // Writes left * block_ over the sides from `first_row` on, or subtracts it from them. Meanwhile
  // fetches the tile at `next`, whose short rows the processor would not foresee.
  void apply(const LeftOperand<double> left, Index depth, Index first_row, bool subtract,
             const double* next) {
    const Index stride = factor_.outerStride();
    const auto prefetch = [=](Index group, Index step) {
      __builtin_prefetch(next + (group + step / 16) * stride + step % 16 * 6, 0, 2);
    };
    vectorised([=](auto width) {
      using L = Lanes<double, decltype(width)>;
      for (Index first = 0; first < sides.columns(); first += sides.width) {
        double* out = sides.at(first_row, first);
        multiply_panel(
            width, left, block_.at(0, first), depth,
            [=](Index row, Index column, const auto& product) {
              double* target = out + row * kPanelWidth<double> + column;
              L::store(target, subtract ? L::load(target) - product : product);
            },
            prefetch);
      }
    });
  }

  const Eigen::Ref<const Matrix<double>> factor_;
  Panels<double> block_;
};

double cube(double value) { return value * value * value; }

}  // namespace

bool factor_cholesky(Context& context, MatrixOut<double> matrix) {
  require(matrix.rows() == matrix.cols(), "Only a square matrix can be factored.");
  const Index order = matrix.rows();
  for (Index first = 0, width = 0; first < order; first += width) {
    const Index rest = order - first;
    width = std::min<Index>(rest, rest > 8000 ? 384 : rest > 2000 ? 192 : 96);
    if (!blas::cholesky(matrix.block(first, first, width, width))) return false;
    if (width < rest) update_trailing(context, matrix, first, width);
    context.advance(cube(double(rest) / double(order)) -
                    cube(double(rest - width) / double(order)));
  }
  context.parallel_for(block_count(order, kSolveBlock), [&](Index task, int) {
    const Index first = task * kSolveBlock, size = std::min(kSolveBlock, order - first);
    auto block = matrix.block(first, first, size, size);
    blas::invert_lower(block);
    block.triangularView<Eigen::StrictlyUpper>().setZero();
  });
  return true;
}

void solve_cholesky(Context& context, MatrixIn<double> factor, MatrixOut<double> sides) {
  require(factor.rows() == factor.cols() && sides.rows() == factor.rows(),
          "The right-hand sides do not match the factor.");
  Substitution solver(factor, sides.cols());
  const auto for_each_piece = [&](auto copy) {
    for (Index row = 0; row < sides.rows(); ++row) {
      for (Index first = 0; first < sides.cols(); first += kPanelWidth<double>) {
        copy(&sides(row, first), solver.sides.at(row, first),
             std::min(kPanelWidth<double>, sides.cols() - first));
      }
    }
  };
  for_each_piece([](double* plain, double* packed, Index n) { std::copy_n(plain, n, packed); });
  solver.forward(context);
  solver.backward(context);
  for_each_piece([](double* plain, double* packed, Index n) { std::copy_n(packed, n, plain); });
}

Vector<double> inverse_diagonal(Context& context, MatrixIn<double> factor) {
  require(factor.rows() == factor.cols(), "The factor must be square.");
  // Entry i is the squared length of column i of inverse(L), which is zero above row i.
  Vector<double> diagonal = Vector<double>::Zero(factor.rows());
  context.parallel_for(block_count(factor.rows(), kSolveBlock), [&](Index task, int) {
    const Index first = task * kSolveBlock, rest = factor.rows() - first;
    const Index columns = std::min(kSolveBlock, rest);
    Substitution solver(factor.bottomRightCorner(rest, rest), columns);
    for (Index column = 0; column < columns; ++column) *solver.sides.at(column, column) = 1;
    solver.forward(context);
    for (Index row = 0; row < rest; ++row) {
      for (Index column = 0; column < columns; ++column) {
        diagonal[first + column] += std::pow(*solver.sides.at(row, column), 2);
      }
    }
  });
  return diagonal;
}

}  // namespace ambilearn
