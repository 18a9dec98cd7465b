// The m x m block that a simplex QP's Hessian repeats for every label, in three forms.
#pragma once

#include "core/linalg/sparse.hpp"
#include "core/runtime/parallel.hpp"

namespace ambilearn {

// H v for a v with few non-zeros is formed in two steps: `spread` each non-zero into a zeroed
// scratch vector of length m, then `collect` just the entries of the product that are wanted.
class Hessian {
 public:
  virtual ~Hessian() = default;
  virtual Index order() const = 0;
  virtual double diagonal(Index row) const = 0;
  virtual void prefetch(Index) const {}
  virtual void spread(Index row, double value, double* scratch) const { scratch[row] = value; }
  // `value` is v[row].
  virtual double collect(Index row, double value, const double* scratch) const = 0;
};

class DenseHessian final : public Hessian {
 public:
  explicit DenseHessian(MatrixIn<double> matrix);
  Index order() const override { return matrix_.rows(); }
  double diagonal(Index row) const override { return matrix_(row, row); }
  double collect(Index row, double value, const double* scratch) const override;

 private:
  const Eigen::Ref<const Matrix<double>> matrix_;
};

// matrix * probe - probe * matrix in one pass: zero for a symmetric matrix, NaN if it is not
// finite.
Vector<double> asymmetry(Context& context, MatrixIn<double> matrix, VectorIn<double> probe);

class SparseHessian final : public Hessian {
 public:
  explicit SparseHessian(const SparseRows& matrix) : matrix_(matrix) {
    require(matrix.count == matrix.width, "H must be square.");
  }
  Index order() const override { return matrix_.count; }
  double diagonal(Index row) const override { return matrix_.diagonal(row); }
  double collect(Index row, double, const double* scratch) const override {
    return matrix_.dot(row, scratch);
  }

 private:
  SparseRows matrix_;
};

// shift * I + weight * F F', never formed: F F' is nearly dense even where F is sparse.
class FactoredHessian final : public Hessian {
 public:
  FactoredHessian(const SparseRows& factor, double weight, double shift)
      : factor_(factor), weight_(weight), shift_(shift) {
    require(factor.count == factor.width, "The factor must be square.");
  }
  Index order() const override { return factor_.count; }
  double diagonal(Index row) const override { return shift_ + weight_ * factor_.squared_norm(row); }
  void prefetch(Index row) const override;
  void spread(Index row, double value, double* scratch) const override {
    factor_.add_to(row, value, scratch);
  }
  double collect(Index row, double value, const double* scratch) const override {
    return shift_ * value + weight_ * factor_.dot(row, scratch);
  }

 private:
  SparseRows factor_;
  double weight_, shift_;
};

// |F' values|^2, for values that are mostly zero.
double squared_product(Context& context, const SparseRows& factor, MatrixIn<double> values);

}  // namespace ambilearn
