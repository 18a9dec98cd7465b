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

}  // namespace ambilearn
