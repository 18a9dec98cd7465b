#include "core/linalg/inverse.hpp"

#include "core/linalg/cholesky.hpp"
#include "core/linalg/product.hpp"

namespace ambilearn {
namespace {

using blas::Side;
using blas::Use;

Index block_order(Index order) { return order > 4000 ? 384 : order > 1000 ? 192 : 96; }

// blas::multiply_lower, with `other` cut across its long side.
template <class T>
void multiply_lower(Context& context, double scale, MatrixIn<T> lower, Use use, Side side,
                    MatrixOut<T> other) {
  const Index length = side == Side::kLeft ? other.cols() : other.rows(),
              piece = 2 * lower.rows() + 96;
  context.parallel_for(block_count(length, piece), [&](Index task, int) {
    const Index first = task * piece, size = std::min(piece, length - first);
    auto part = side == Side::kLeft ? other.block(0, first, other.rows(), size)
                                    : other.block(first, 0, size, other.cols());
    blas::multiply_lower<T>(scale, lower, use, side, part);
  });
}

// Gauss-Jordan elimination by blocks, within the lower triangle.
template <class T>
void invert_lower(Context& context, MatrixOut<T> matrix) {
  const Index order = matrix.rows(), block = block_order(order);
  context.parallel_for(block_count(order, block), [&](Index task, int) {
    const Index first = task * block, size = std::min(block, order - first);
    blas::invert_lower<T>(matrix.block(first, first, size, size));
  });
  for (Index first = 0; first < order; first += block) {
    const Index size = std::min(block, order - first), next = first + size;
    const auto pivot = matrix.block(first, first, size, size);
    auto left = matrix.block(first, 0, size, first);
    if (next < order) {
      auto below = matrix.block(next, first, order - next, size);
      multiply_lower<T>(context, -1, pivot, Use::kPlain, Side::kRight, below);
      add_product<T>(context, below, Use::kPlain, left, Use::kPlain,
                     matrix.block(next, 0, order - next, first));
    }
    multiply_lower<T>(context, 1, pivot, Use::kPlain, Side::kLeft, left);
  }
}

// Replaces a lower triangle M by that of M' M. Each block of rows adds to all that lies above it.
template <class T>
void gram_of_lower(Context& context, MatrixOut<T> matrix) {
  const Index order = matrix.rows(), block = block_order(order);
  for (Index first = 0; first < order; first += block) {
    const Index size = std::min(block, order - first);
    auto pivot = matrix.block(first, first, size, size), left = matrix.block(first, 0, size, first);
    add_gram<T>(context, left, Use::kTransposed, matrix.block(0, 0, first, first));
    multiply_lower<T>(context, 1, pivot, Use::kTransposed, Side::kLeft, left);
    blas::gram_of_lower<T>(pivot);
  }
}

}  // namespace

template <class T>
bool inverse_factor(Context& context, MatrixOut<T> matrix) {
  if (!cholesky(context, matrix)) return false;
  context.with_threads([&] { invert_lower(context, matrix); });
  constexpr Index kBlock = 64;
  const Index order = matrix.rows();
  context.parallel_for(block_count(order, kBlock), [&](Index task, int) {
    for (Index row = task * kBlock; row < std::min(order, (task + 1) * kBlock); ++row) {
      std::fill_n(&matrix(row, row) + 1, order - row - 1, T(0));
    }
  });
  return true;
}

template <class T>
bool invert(Context& context, MatrixOut<T> matrix) {
  if (!cholesky(context, matrix)) return false;
  context.with_threads([&] {
    invert_lower(context, matrix);
    gram_of_lower(context, matrix);
    mirror_lower(context, matrix);
  });
  return matrix.diagonal().allFinite();
}

template bool inverse_factor<float>(Context&, MatrixOut<float>);
template bool inverse_factor<double>(Context&, MatrixOut<double>);
template bool invert<float>(Context&, MatrixOut<float>);
template bool invert<double>(Context&, MatrixOut<double>);

}  // namespace ambilearn
