#include "core/linalg/sparse.hpp"

namespace ambilearn {

SparseRows::SparseRows(VectorIn<Index> starts, VectorIn<std::int32_t> columns,
                       VectorIn<double> values, Index width)
    : count(starts.size() - 1),
      width(width),
      starts(starts.data()),
      columns(columns.data()),
      values(values.data()) {
  require(count >= 0 && starts[0] == 0 && starts[count] == columns.size() &&
              columns.size() == values.size() && std::is_sorted(starts.begin(), starts.end()),
          "The row offsets of a sparse matrix are damaged.");
  require((columns.array() >= 0 && columns.array() < width).all(),
          "A sparse matrix names a column that it does not have.");
}

double SparseRows::diagonal(Index row) const {
  double total = 0;
  for (Index entry = starts[row]; entry < starts[row + 1]; ++entry) {
    if (columns[entry] == row) total += values[entry];
  }
  return total;
}

double SparseRows::squared_norm(Index row) const {
  const Index size = starts[row + 1] - starts[row];
  return Eigen::Map<const Vector<double>>(values + starts[row], size).squaredNorm();
}

double SparseRows::dot(Index row, const double* dense) const {
  // Four sums, so that an addition need not wait for the one before.
  double sums[4] = {};
  Index entry = starts[row];
  const Index end = starts[row + 1];
  for (; entry + 4 <= end; entry += 4) {
    for (int i = 0; i < 4; ++i) sums[i] += values[entry + i] * dense[columns[entry + i]];
  }
  for (; entry < end; ++entry) sums[0] += values[entry] * dense[columns[entry]];
  return (sums[0] + sums[1]) + (sums[2] + sums[3]);
}

void SparseRows::add_to(Index row, double factor, double* dense) const {
  const Index end = starts[row + 1];
#pragma GCC unroll 4
  for (Index entry = starts[row]; entry < end; ++entry) {
    dense[columns[entry]] += factor * values[entry];
  }
}

}  // namespace ambilearn
