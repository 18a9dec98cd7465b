#include "core/hessian.hpp"

#include "core/simd.hpp"

namespace ambilearn {

DenseHessian::DenseHessian(MatrixIn<double> matrix) : matrix_(matrix) {
  require(matrix.rows() == matrix.cols(), "H must be square.");
}

double DenseHessian::collect(Index row, double, const double* scratch) const {
  return vectorised(
      [&](auto width) { return dot(width, matrix_.row(row).data(), scratch, order()); });
}

}  // namespace ambilearn
