// Tiles in single precision only screen: a reference that could be among the nearest, given the
// engine's error bound, is measured again directly in double precision. So the result is exact,
// ties included, at nearly the speed of a single-precision product.
#include "core/distance/neighbors.hpp"

#include <cmath>

#include "core/distance/tiles.hpp"

namespace ambilearn {
namespace {

constexpr Index kScreened = kPanelWidth<float>;

// A power of two that brings every entry within 1, so that single precision cannot overflow.
template <class T>
double unit_scale(MatrixIn<T> x, MatrixIn<T> references) {
  const double largest = std::max(x.cwiseAbs().maxCoeff(), references.cwiseAbs().maxCoeff());
  int exponent = 0;
  std::frexp(largest, &exponent);
  return std::ldexp(1.0, -std::max(exponent, -500));
}

template <class T>
double squared_distance(const T* a, const T* b, Index size) {
  double total = 0;
#pragma omp simd reduction(+ : total)
  for (Index i = 0; i < size; ++i) {
    const double difference = double(a[i]) - double(b[i]);
    total += difference * difference;
  }
  return total;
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

}  // namespace

template <class T>
void nearest_neighbors(Context& context, MatrixIn<T> x, MatrixIn<T> references, bool skip_self,
                       MatrixOut<Index> indices, MatrixOut<double> distances) {
  const Index count = indices.cols();
  require(count <= references.rows() - skip_self, "There are fewer references than neighbours.");
  require(indices.rows() == x.rows() && distances.rows() == x.rows() && distances.cols() == count,
          "The outputs have the wrong shape.");
  if (indices.size() == 0) return;
  indices.setZero();
  distances.setConstant(std::numeric_limits<double>::infinity());
  const double scale = unit_scale<T>(x, references);
  const DistanceEngine<float> engine(references, scale);
  const float error = engine.error_bound();

  for_each_tile(context, engine, x, Part::kWhole, [&](const Tile<float>& tile) {
    vectorised([&](auto) {
      const float* norms = engine.norms() + tile.first_column;
      for (Index offset = 0; offset < tile.rows; ++offset) {
        const Index row = tile.first_row + offset;
        double* nearest = &distances(row, 0);
        // The constant covers products too small for single precision.
        const double slack = error * tile.row_norms[offset] + 1e-30;
        for (Index first = 0; first < tile.columns; first += kScreened) {
          const auto reach = static_cast<float>(nearest[count - 1] * scale * scale + slack);
          const float* rough = tile.row(offset) + first;
          std::uint32_t hits = 0;
#pragma GCC unroll 1
          for (int lane = 0; lane < kScreened; ++lane) {
            hits |= std::uint32_t{rough[lane] - error * norms[first + lane] <= reach} << lane;
          }
          for (; hits != 0; hits &= hits - 1) {
            const Index reference = tile.first_column + first + __builtin_ctz(hits);
            if (reference >= references.rows() || (skip_self && reference == row)) continue;
            const double exact =
                squared_distance(x.row(row).data(), references.row(reference).data(), x.cols());
            insert_sorted(reference, exact, count, &indices(row, 0), nearest);
          }
        }
      }
    });
  });
  distances = distances.cwiseSqrt();
}

template void nearest_neighbors<float>(Context&, MatrixIn<float>, MatrixIn<float>, bool,
                                       MatrixOut<Index>, MatrixOut<double>);
template void nearest_neighbors<double>(Context&, MatrixIn<double>, MatrixIn<double>, bool,
                                        MatrixOut<Index>, MatrixOut<double>);

}  // namespace ambilearn
