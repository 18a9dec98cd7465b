#include "core/linalg/cholesky.hpp"

#include <cmath>

#include "core/linalg/blas.hpp"
#include "core/linalg/panels.hpp"

namespace ambilearn {
namespace {

using blas::Use;

// Subtracts the finished panel of columns [first, first + width) from all that lies below and
// right.
template <class T>
void update_trailing(Context& context, MatrixOut<T> matrix, Index first, Index width) {
  const Index start = first + width, rest = matrix.rows() - start;
  // Tall blocks spread BLAS's cost of packing; short ones keep the threads of a small job even.
  const Index height = rest > 3000 ? 768 : rest > 1000 ? 192 : 96;
  const Index blocks = block_count(rest, height);
  const auto panel = matrix.block(start, first, rest, width);
  context.parallel_for(blocks, [&](Index task, int) {
    const Index row = task * height, rows = std::min(height, rest - row);
    blas::solve_rows<T>(matrix.block(first, first, width, width),
                        matrix.block(start + row, first, rows, width));
  });
  context.parallel_for(blocks, [&](Index task, int) {
    const Index row = (blocks - 1 - task) * height, rows = std::min(height, rest - row);
    blas::multiply<T>(-1, panel.middleRows(row, rows), Use::kPlain, panel.topRows(row),
                      Use::kTransposed, 1, matrix.block(start + row, start, rows, row));
    blas::gram<T>(-1, panel.middleRows(row, rows), Use::kPlain, 1,
                  matrix.block(start + row, start + row, rows, rows));
  });
}

// Triangular solves on right-hand sides held in panels. For the dozen or so columns of a label
// matrix this is faster than BLAS, which would pack the whole factor each time. Both directions
// read the factor along its rows.
template <class T>
class Substitution {
 public:
  Substitution(MatrixIn<T> factor, Index columns)
      : sides(factor.rows(), columns), factor_(factor), block_(kSolveBlock, columns) {}

  Panels<T> sides;

  // sides = inverse(L) * sides: each block takes off what the solved ones above it contribute.
  void forward(Context& context) {
    constexpr Index kDepth = 4 * kSolveBlock;
    for (Index first = 0; first < factor_.rows(); first += kSolveBlock) {
      const Index size = block_size(first);
      const Index height = round_up(block_count(size, context.threads()), kRowGroup);
      context.parallel_for(block_count(size, height), [&](Index task, int) {
        const Index row = first + task * height, rows = std::min(height, first + size - row);
        for (Index step = 0; step < first; step += kDepth) {
          // The next group of rows, or after the last group the first one's next stretch.
          const T* here = entry(row, step);
          const auto ahead = [=, stride = stride()](Index group, Index offset) {
            const T* next =
                group + kRowGroup < rows ? here + (group + kRowGroup) * stride : here + kDepth;
            __builtin_prefetch(next + offset / 64 * stride + offset % 64 * 6, 0, 2);
          };
          apply({here, rows, stride(), 1}, sides, step, std::min(kDepth, first - step), row, true,
                ahead);
        }
      });
      solve_diagonal({entry(first, first), size, stride(), 1}, first);
    }
  }

  // sides = inverse(L') * sides: each solved block is taken off all those above it.
  void backward(Context& context) {
    for (Index block = block_count(factor_.rows(), kSolveBlock) - 1; block >= 0; --block) {
      const Index first = block * kSolveBlock, size = block_size(first);
      solve_diagonal({entry(first, first), size, 1, stride()}, first);
      const Index runs = std::min<Index>(block, context.threads());
      context.parallel_for(runs, [&](Index run, int) {
        for (Index tile = block * run / runs; tile < block * (run + 1) / runs; ++tile) {
          const T* here = entry(first, tile * kSolveBlock);
          const auto ahead = [=, stride = stride()](Index group, Index offset) {
            __builtin_prefetch(here + kSolveBlock + offset * stride + group, 0, 2);
          };
          apply({here, kSolveBlock, 1, stride()}, sides, first, size, tile * kSolveBlock, true,
                ahead);
        }
      });
    }
  }

 private:
  Index stride() const { return factor_.outerStride(); }
  Index block_size(Index first) const { return std::min(kSolveBlock, factor_.rows() - first); }
  const T* entry(Index row, Index column) const { return factor_.data() + row * stride() + column; }

  void solve_diagonal(const LeftOperand<T>& inverse, Index first) {
    for (Index column = 0; column < sides.columns(); column += sides.width) {
      std::copy_n(sides.at(first, column), inverse.rows * sides.width, block_.at(0, column));
    }
    apply(inverse, block_, 0, inverse.rows, first, false, [](Index, Index) {});
  }

  // Multiplies `left` by `depth` rows of `right`, and writes the product over the sides from
  // `first_row` on, or subtracts it from them.
  template <class Prefetch>
  void apply(const LeftOperand<T> left, const Panels<T>& right, Index first_step, Index depth,
             Index first_row, bool subtract, Prefetch prefetch) {
    vectorised([=, &right](auto width) {
      using L = Lanes<T, decltype(width)>;
      for (Index first = 0; first < sides.columns(); first += sides.width) {
        T* out = sides.at(first_row, first);
        const auto finish = [=](Index row, Index column, const auto& product) {
          T* target = out + row * kPanelWidth<T> + column;
          L::store(target, subtract ? L::load(target) - product : product);
        };
        if (first == 0) {
          multiply_panel(width, left, right.at(first_step, first), depth, finish, prefetch);
        } else {
          multiply_panel(width, left, right.at(first_step, first), depth, finish);
        }
      }
    });
  }

  const Eigen::Ref<const Matrix<T>> factor_;
  Panels<T> block_;
};

double cube(double value) { return value * value * value; }

}  // namespace

template <class T>
bool cholesky(Context& context, MatrixOut<T> matrix) {
  require(matrix.rows() == matrix.cols(), "Only a square matrix can be factored.");
  const Index order = matrix.rows();
  bool definite = true;
  context.with_threads([&] {
    for (Index first = 0, width = 0; first < order; first += width) {
      const Index rest = order - first;
      width = std::min<Index>(rest, rest > 8000 ? 384 : rest > 2000 ? 192 : 96);
      definite = blas::cholesky<T>(matrix.block(first, first, width, width));
      if (!definite) return;
      if (width < rest) update_trailing(context, matrix, first, width);
      context.advance(cube(double(rest) / double(order)) -
                      cube(double(rest - width) / double(order)));
    }
  });
  return definite;
}

template <class T>
bool factor_cholesky(Context& context, MatrixOut<T> matrix) {
  if (!cholesky(context, matrix)) return false;
  const Index order = matrix.rows();
  context.parallel_for(block_count(order, kSolveBlock), [&](Index task, int) {
    const Index first = task * kSolveBlock, size = std::min(kSolveBlock, order - first);
    auto block = matrix.block(first, first, size, size);
    blas::invert_lower<T>(block);
    block.template triangularView<Eigen::StrictlyUpper>().setZero();
  });
  return true;
}

template <class T>
void solve_cholesky(Context& context, MatrixIn<T> factor, MatrixOut<T> sides) {
  const Index skipped = factor.rows() - sides.rows();
  require(factor.rows() == factor.cols() && skipped >= 0 && skipped % kSolveBlock == 0,
          "The right-hand sides do not match the factor.");
  Substitution<T> solver(factor.bottomRightCorner(sides.rows(), sides.rows()), sides.cols());
  const auto for_each_piece = [&](auto copy) {
    for (Index row = 0; row < sides.rows(); ++row) {
      for (Index first = 0; first < sides.cols(); first += kPanelWidth<T>) {
        copy(&sides(row, first), solver.sides.at(row, first),
             std::min(kPanelWidth<T>, sides.cols() - first));
      }
    }
  };
  for_each_piece([](T* plain, T* packed, Index n) { std::copy_n(plain, n, packed); });
  context.with_threads([&] {
    solver.forward(context);
    solver.backward(context);
  });
  for_each_piece([](T* plain, T* packed, Index n) { std::copy_n(packed, n, plain); });
}

Vector<double> inverse_diagonal(Context& context, MatrixIn<double> factor) {
  require(factor.rows() == factor.cols(), "The factor must be square.");
  // Entry i is the squared length of column i of inverse(L), which is zero above row i.
  Vector<double> diagonal = Vector<double>::Zero(factor.rows());
  context.parallel_for(block_count(factor.rows(), kSolveBlock), [&](Index task, int) {
    const Index first = task * kSolveBlock, rest = factor.rows() - first;
    const Index columns = std::min(kSolveBlock, rest);
    Substitution<double> solver(factor.bottomRightCorner(rest, rest), columns);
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

#define AMBILEARN_INSTANTIATE(T)                            \
  template bool cholesky<T>(Context&, MatrixOut<T>);        \
  template bool factor_cholesky<T>(Context&, MatrixOut<T>); \
  template void solve_cholesky<T>(Context&, MatrixIn<T>, MatrixOut<T>);
AMBILEARN_INSTANTIATE(float)
AMBILEARN_INSTANTIATE(double)

}  // namespace ambilearn
