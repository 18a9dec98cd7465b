#include "core/hessian.hpp"

#include <algorithm>

#include "core/simd.hpp"

namespace ambilearn {

SparseRows::SparseRows(VectorIn<Index> offsets, VectorIn<std::int32_t> columns,
                       VectorIn<double> values)
    : order_(offsets.size() - 1),
      offsets_(offsets.data()),
      columns_(columns.data()),
      values_(values.data()) {
  require(order_ >= 0 && offsets[0] == 0 && offsets[order_] == values.size() &&
              columns.size() == values.size() && std::is_sorted(offsets_, offsets_ + order_ + 1) &&
              (columns.size() == 0 || (columns.minCoeff() >= 0 && columns.maxCoeff() < order_)),
          "The sparse matrix has indices outside its shape.");
}

double SparseRows::diagonal(Index row) const {
  double total = 0;
  for (Index entry = offsets_[row]; entry < offsets_[row + 1]; ++entry) {
    if (columns_[entry] == row) total += values_[entry];
  }
  return total;
}

double SparseRows::squared_norm(Index row) const {
  const Index count = offsets_[row + 1] - offsets_[row];
  return Eigen::Map<const Vector<double>>(values_ + offsets_[row], count).squaredNorm();
}

double SparseRows::dot(Index row, const double* dense) const {
  // Four sums, so that an addition need not wait for the one before.
  double sums[4] = {};
  Index entry = offsets_[row];
  const Index end = offsets_[row + 1];
  for (; entry + 4 <= end; entry += 4) {
    for (int i = 0; i < 4; ++i) sums[i] += values_[entry + i] * dense[columns_[entry + i]];
  }
  for (; entry < end; ++entry) sums[0] += values_[entry] * dense[columns_[entry]];
  return (sums[0] + sums[1]) + (sums[2] + sums[3]);
}

void SparseRows::add_to(Index row, double factor, double* dense) const {
  const Index end = offsets_[row + 1];
#pragma GCC unroll 4
  for (Index entry = offsets_[row]; entry < end; ++entry) {
    dense[columns_[entry]] += factor * values_[entry];
  }
}

DenseHessian::DenseHessian(MatrixIn<double> matrix) : matrix_(matrix) {
  require(matrix.rows() == matrix.cols(), "H must be square.");
}

double DenseHessian::collect(Index row, double, const double* scratch) const {
  return vectorised(
      [&](auto width) { return dot(width, matrix_.row(row).data(), scratch, order()); });
}

}  // namespace ambilearn
