// Distances between sparse rows, whose columns ascend.
#pragma once

#include "core/distance/metrics.hpp"
#include "core/distance/tiles.hpp"

namespace ambilearn {

// The distance between two rows, each times `scale`, term by term.
template <class Metric>
double sparse_distance(const SparseRows& x, Index row, const SparseRows& z, Index other,
                       double scale = 1) {
  Index i = x.starts[row], j = z.starts[other];
  const Index x_end = x.starts[row + 1], z_end = z.starts[other + 1];
  double total = 0;
  while (i < x_end && j < z_end) {
    // Factors in place of branches, which nothing could predict.
    const bool left = x.columns[i] <= z.columns[j], right = z.columns[j] <= x.columns[i];
    total += Metric::term(x.values[i] * (scale * left), z.values[j] * (scale * right));
    i += left;
    j += right;
  }
  for (; i < x_end; ++i) total += Metric::term(x.values[i] * scale, 0.0);
  for (; j < z_end; ++j) total += Metric::term(z.values[j] * scale, 0.0);
  return total;
}

// A pair costs one vector lane for each entry of the reference. A thread keeps four bytes for each
// column of the matrix, and a dense copy of the columns that its loaded rows use. Equal rows are
// at distance exactly zero, and a distance depends on its two rows alone, in either order.
template <class T, class Metric>
std::unique_ptr<TileSource<T>> sparse_tiles(Context& context, const Rows& x, const Rows& z,
                                            double scale = 1);

}  // namespace ambilearn
