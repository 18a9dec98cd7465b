#include "core/distance/gaussian.hpp"

#include <cmath>

#include "core/distance/tiles.hpp"
#include "core/linalg/blas.hpp"

namespace ambilearn {
namespace {

// Writes the kernel values of a tile to `out`, which may be the tile itself.
template <class T>
void exponentiate(const Tile<T> tile, double gamma, T* out, Index out_stride) {
  const T factor = static_cast<T>(-std::min<double>(gamma, std::numeric_limits<T>::max()));
  vectorised([=](auto) {
    for (Index row = 0; row < tile.rows; ++row) {
      const T* distances = tile.row(row);
      T* values = out + row * out_stride;
#pragma omp simd
      for (Index column = 0; column < tile.columns; ++column) {
        values[column] = exp_nonpositive(factor * distances[column]);
      }
    }
  });
}

// The sum of the distances in the part of a tile that lies below the diagonal.
double sum_below_diagonal(const Tile<double> tile) {
  return vectorised([=](auto) {
    double total = 0;
    for (Index row = 0; row < tile.rows; ++row) {
      const double* squares = tile.row(row);
      const Index end = std::min(tile.columns, tile.first_row + row - tile.first_column);
#pragma omp simd reduction(+ : total)
      for (Index column = 0; column < end; ++column) total += std::sqrt(squares[column]);
    }
    return total;
  });
}

}  // namespace

template <class T>
void gaussian_kernel(Context& context, const Rows& x, const Rows& z, double gamma, bool lower,
                     MatrixOut<T> out) {
  require(out.rows() == x.count() && out.cols() == z.count(), "The output has the wrong shape.");
  const bool symmetric = &x == &z;
  require(symmetric || !lower, "Only a symmetric kernel has a lower triangle.");
  const auto tiles = euclidean_tiles<T>(context, x, z);
  for_each_tile(context, *tiles, symmetric ? Part::kLower : Part::kWhole, [&](const Tile<T>& tile) {
    exponentiate(tile, gamma, &out(tile.first_row, tile.first_column), out.outerStride());
    if (symmetric && !lower) mirror(tile, out);
  });
}

Matrix<double> gaussian_product(Context& context, const Rows& x, const Rows& z, double gamma,
                                MatrixIn<double> weights) {
  require(weights.rows() == z.count(), "There must be one row of weights for each reference.");
  Matrix<double> out = Matrix<double>::Zero(x.count(), weights.cols());
  const auto tiles = euclidean_tiles<double>(context, x, z);
  for_each_tile(context, *tiles, Part::kWhole, [&](const Tile<double>& tile) {
    exponentiate(tile, gamma, tile.values, kTileColumns);
    const Eigen::Map<const Matrix<double>> kernel(tile.values, tile.rows, kTileColumns);
    blas::multiply(1, kernel.leftCols(tile.columns), blas::Use::kPlain,
                   weights.middleRows(tile.first_column, tile.columns), blas::Use::kPlain, 1,
                   out.middleRows(tile.first_row, tile.rows));
  });
  return out;
}

double mean_distance(Context& context, const Rows& x) {
  if (x.count() < 2) return 0;
  // One sum a row block, so that the order of additions is the same on any number of threads.
  Vector<double> sums = Vector<double>::Zero(block_count(x.count(), kTileRows));
  const auto tiles = euclidean_tiles<double>(context, x, x);
  for_each_tile(context, *tiles, Part::kLower, [&](const Tile<double>& tile) {
    sums[tile.first_row / kTileRows] += sum_below_diagonal(tile);
  });
  const auto count = static_cast<double>(x.count());
  return sums.sum() / (count * (count - 1) / 2);
}

template void gaussian_kernel<float>(Context&, const Rows&, const Rows&, double, bool,
                                     MatrixOut<float>);
template void gaussian_kernel<double>(Context&, const Rows&, const Rows&, double, bool,
                                      MatrixOut<double>);

}  // namespace ambilearn
