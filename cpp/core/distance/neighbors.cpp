// Tiles in single precision only screen: a reference that could be among the nearest, given the
// engine's error bound, is measured again directly in double precision. So the result is exact,
// ties included, at nearly the speed of a single-precision product.
#include "core/distance/neighbors.hpp"

#include <cmath>

#include "core/distance/sparse_tiles.hpp"

namespace ambilearn {
namespace {

constexpr Index kScreened = kPanelWidth<float>;

// A power of two that brings every entry within 1, so that single precision cannot overflow.
double unit_scale(const Rows& x, const Rows& references) {
  const double largest = std::max(x.largest(), references.largest());
  int exponent = 0;
  std::frexp(largest, &exponent);
  return std::ldexp(1.0, -std::max(exponent, -500));
}

template <class T>
double squared_distance(MatrixIn<T> x, Index row, MatrixIn<T> z, Index other) {
  const T *a = x.row(row).data(), *b = z.row(other).data();
  const Index size = x.cols();
  double total = 0;
#pragma omp simd reduction(+ : total)
  for (Index i = 0; i < size; ++i) {
    const double difference = double(a[i]) - double(b[i]);
    total += difference * difference;
  }
  return total;
}

double squared_distance(const SparseRows& x, Index row, const SparseRows& z, Index other) {
  return sparse_distance<Squared>(x, row, z, other);
}

// References arrive in index order, so an equal distance never displaces an earlier one.
void insert_sorted(Index reference, double distance, Index count, Index* indices,
                   double* distances) {
  if (!(distance < distances[count - 1])) return;
  Index place = count - 1;
  for (; place > 0 && distance < distances[place - 1]; --place) {
    distances[place] = distances[place - 1];
    indices[place] = indices[place - 1];
  }
  distances[place] = distance;
  indices[place] = reference;
}

// Measures those references of a tile that could be nearer than the ones found so far.
template <class Form>
void screen(const Tile<float>& tile, const Rounding<float> rounding, double scale, const Form& x,
            const Form& references, bool skip_self, MatrixOut<Index>& indices,
            MatrixOut<double>& distances) {
  const Index count = indices.cols();
  const float error = rounding.bound;
  vectorised([&](auto) {
    const float* norms = rounding.column_norms + tile.first_column;
    for (Index offset = 0; offset < tile.rows; ++offset) {
      const Index row = tile.first_row + offset;
      double* nearest = &distances(row, 0);
      // The constant covers products too small for single precision.
      const double slack = error * rounding.row_norms[offset] + 1e-30;
      for (Index first = 0; first < tile.columns; first += kScreened) {
        const auto reach = static_cast<float>(nearest[count - 1] * scale * scale + slack);
        const float* rough = tile.row(offset) + first;
        std::uint32_t hits = 0;
#pragma GCC unroll 1
        for (int lane = 0; lane < kScreened; ++lane) {
          hits |= std::uint32_t{rough[lane] - error * norms[first + lane] <= reach} << lane;
        }
        for (; hits != 0; hits &= hits - 1) {
          const Index column = first + __builtin_ctz(hits), reference = tile.first_column + column;
          if (column >= tile.columns || (skip_self && reference == row)) continue;
          const double exact = squared_distance(x, row, references, reference);
          insert_sorted(reference, exact, count, &indices(row, 0), nearest);
        }
      }
    }
  });
}

}  // namespace

void nearest_neighbors(Context& context, const Rows& x, const Rows& references, bool skip_self,
                       MatrixOut<Index> indices, MatrixOut<double> distances) {
  const Index count = indices.cols();
  require(count <= references.count() - skip_self, "There are fewer references than neighbours.");
  require(indices.rows() == x.count() && distances.rows() == x.count() && distances.cols() == count,
          "The outputs have the wrong shape.");
  if (indices.size() == 0) return;
  indices.setZero();
  distances.setConstant(std::numeric_limits<double>::infinity());
  const double scale = unit_scale(x, references);
  const auto tiles = euclidean_tiles<float>(context, x, references, scale);
  for_each_tile(context, *tiles, Part::kWhole, [&](const Tile<float>& tile) {
    x.visit_with(references, [&](const auto& rows, const auto& others) {
      screen(tile, tiles->rounding(tile.thread), scale, rows, others, skip_self, indices,
             distances);
    });
  });
  distances = distances.cwiseSqrt();
}

}  // namespace ambilearn
