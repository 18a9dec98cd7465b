#include "core/distance/gaussian.hpp"

#include <cmath>

#if defined(__SSE2__)
#include <emmintrin.h>
#endif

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

// Copies `count` values that are `stride` apart to consecutive places. Whole cache lines bypass the
// cache, which spares reading them from memory only to overwrite them.
template <class T>
void stream_column(const T* source, Index stride, Index count, T* target) {
  Index i = 0;
#if defined(__SSE2__)
  constexpr Index kLine = 64 / sizeof(T);
  for (; i < count && reinterpret_cast<std::uintptr_t>(target + i) % 64 != 0; ++i) {
    target[i] = source[i * stride];
  }
  for (; i + kLine <= count; i += kLine) {
    for (Index j = i; j < i + kLine; j += kLine / 4) {
      const T* from = source + j * stride;
      if constexpr (std::is_same_v<T, double>) {
        _mm_stream_pd(target + j, _mm_setr_pd(from[0], from[stride]));
      } else {
        _mm_stream_ps(target + j,
                      _mm_setr_ps(from[0], from[stride], from[2 * stride], from[3 * stride]));
      }
    }
  }
#endif
  for (; i < count; ++i) target[i] = source[i * stride];
}

// Copies the part of a written tile that lies left of its rows' diagonal block to the other side.
template <class T>
void mirror(const Tile<T>& tile, MatrixOut<T> matrix) {
  const Index end = std::min(tile.first_column + tile.columns, tile.first_row);
  for (Index column = tile.first_column; column < end; ++column) {
    // The two ends share their lines with other tiles, and are stored in the ordinary way.
    const T* ahead = &matrix(std::min(column + 8, end), tile.first_row);
    __builtin_prefetch(ahead, 1);
    __builtin_prefetch(ahead + tile.rows - 1, 1);
    stream_column(&matrix(tile.first_row, column), matrix.outerStride(), tile.rows,
                  &matrix(column, tile.first_row));
  }
  std::atomic_thread_fence(std::memory_order_seq_cst);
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

template <class In, class Out>
void gaussian_kernel(Context& context, MatrixIn<In> x, MatrixIn<In> z, double gamma, bool lower,
                     MatrixOut<Out> out) {
  require(out.rows() == x.rows() && out.cols() == z.rows(), "The output has the wrong shape.");
  require(!lower || x.rows() == z.rows(), "Only a square kernel has a lower triangle.");
  const DistanceEngine<Out> engine(z);
  const bool symmetric = x.data() == z.data() && x.rows() == z.rows();
  const Part part = lower || symmetric ? Part::kLower : Part::kWhole;
  for_each_tile(context, engine, x, part, [&](const auto& tile) {
    exponentiate(tile, gamma, &out(tile.first_row, tile.first_column), out.outerStride());
    if (symmetric && !lower) mirror(tile, out);
  });
}

template <class In>
Matrix<double> gaussian_product(Context& context, MatrixIn<In> x, MatrixIn<In> z, double gamma,
                                MatrixIn<double> weights) {
  require(weights.rows() == z.rows(), "There must be one row of weights for each reference.");
  Matrix<double> out = Matrix<double>::Zero(x.rows(), weights.cols());
  const DistanceEngine<double> engine(z);
  for_each_tile(context, engine, x, Part::kWhole, [&](const Tile<double>& tile) {
    exponentiate(tile, gamma, tile.values, kTileColumns);
    const Eigen::Map<const Matrix<double>> kernel(tile.values, tile.rows, kTileColumns);
    blas::multiply(1, kernel.leftCols(tile.columns), blas::Use::kPlain,
                   weights.middleRows(tile.first_column, tile.columns), blas::Use::kPlain, 1,
                   out.middleRows(tile.first_row, tile.rows));
  });
  return out;
}

template <class In>
double mean_distance(Context& context, MatrixIn<In> x) {
  if (x.rows() < 2) return 0;
  // One sum a row block, so that the order of additions is the same on any number of threads.
  Vector<double> sums = Vector<double>::Zero(block_count(x.rows(), kTileRows));
  const DistanceEngine<double> engine(x);
  for_each_tile(context, engine, x, Part::kLower, [&](const Tile<double>& tile) {
    sums[tile.first_row / kTileRows] += sum_below_diagonal(tile);
  });
  const auto count = static_cast<double>(x.rows());
  return sums.sum() / (count * (count - 1) / 2);
}

template void gaussian_kernel<float, float>(Context&, MatrixIn<float>, MatrixIn<float>, double,
                                            bool, MatrixOut<float>);
template void gaussian_kernel<float, double>(Context&, MatrixIn<float>, MatrixIn<float>, double,
                                             bool, MatrixOut<double>);
template void gaussian_kernel<double, double>(Context&, MatrixIn<double>, MatrixIn<double>, double,
                                              bool, MatrixOut<double>);
template Matrix<double> gaussian_product<float>(Context&, MatrixIn<float>, MatrixIn<float>, double,
                                                MatrixIn<double>);
template Matrix<double> gaussian_product<double>(Context&, MatrixIn<double>, MatrixIn<double>,
                                                 double, MatrixIn<double>);
template double mean_distance<float>(Context&, MatrixIn<float>);
template double mean_distance<double>(Context&, MatrixIn<double>);

}  // namespace ambilearn
