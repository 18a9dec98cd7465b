#include "core/simplex/hessian.hpp"

#include "core/runtime/simd.hpp"

namespace ambilearn {

DenseHessian::DenseHessian(MatrixIn<double> matrix) : matrix_(matrix) {
  require(matrix.rows() == matrix.cols(), "H must be square.");
}

double DenseHessian::collect(Index row, double, const double* scratch) const {
  return vectorised(
      [&](auto width) { return dot(width, matrix_.row(row).data(), scratch, order()); });
}

Vector<double> asymmetry(Context& context, MatrixIn<double> matrix, VectorIn<double> probe) {
  const Index order = probe.size(), parts = 16;
  require(matrix.rows() == order && matrix.cols() == order, "H must be square.");
  Matrix<double> sums = Matrix<double>::Zero(parts, order);
  context.parallel_for(parts, [&](Index part, int) {
    vectorised([&, sum = sums.row(part).data()](auto width) {
      for (Index row = order * part / parts; row < order * (part + 1) / parts; ++row) {
        const double *values = matrix.row(row).data(), factor = probe[row];
        sum[row] += dot(width, values, probe.data(), order);
#pragma omp simd
        for (Index column = 0; column < order; ++column) sum[column] -= factor * values[column];
      }
    });
  });
  return sums.colwise().sum();
}

void FactoredHessian::prefetch(Index row) const {
  // The first entries, after which the processor follows by itself.
  const Index first = factor_.starts[row], end = std::min(factor_.starts[row + 1], first + 32);
  for (Index entry = first; entry < end; entry += 8) {
    __builtin_prefetch(factor_.values + entry);
    __builtin_prefetch(factor_.columns + entry);
  }
}

double squared_product(Context& context, const SparseRows& factor, MatrixIn<double> values) {
  require(values.rows() == factor.count, "The values do not match the factor.");
  std::vector<std::vector<std::pair<Index, double>>> by_label(values.cols());
  for (Index row = 0; row < values.rows(); ++row) {
    for (Index label = 0; label < values.cols(); ++label) {
      if (values(row, label) != 0) by_label[label].emplace_back(row, values(row, label));
    }
  }
  Vector<double> sums(values.cols());
  std::vector<Vector<double>> scratch(context.threads());
  context.parallel_for(values.cols(), [&](Index label, int thread) {
    Vector<double>& product = scratch[thread].setZero(factor.width);
    for (const auto& [row, value] : by_label[label]) factor.add_to(row, value, product.data());
    sums[label] = product.squaredNorm();
  });
  return sums.sum();
}

}  // namespace ambilearn
