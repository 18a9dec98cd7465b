// The kernel between "objects": the n instances, and after them the bags, each of which is a
// multiple of the sum of its instances in feature space. Rows are made when asked for, and the
// most recently used are kept, in single precision.
#pragma once

#include <list>
#include <optional>

#include "core/distance/engine.hpp"

namespace ambilearn {

class BagKernel {
 public:
  // The instance kernel is Gaussian, or linear without a `gamma`. `diagonal` is each object's
  // kernel with itself. Each of `threads` has its own cache, and its share of the rows of `store`.
  BagKernel(MatrixIn<double> instances, VectorIn<Index> offsets, VectorIn<double> bag_factors,
            VectorIn<double> diagonal, std::optional<double> gamma, MatrixOut<float> store,
            int threads);

  Index size() const { return diagonal_.size(); }
  int threads() const { return static_cast<int>(caches_.size()); }
  double diagonal(Index object) const { return diagonal_[object]; }
  // A thread's last kLeastRows rows stay valid. Outside a parallel loop, all threads make a row.
  static constexpr Index kLeastRows = 20;
  const float* row(Context& context, Index object, int thread);

 private:
  struct Row {
    Index object;
    float* values;
  };
  struct alignas(64) Cache {
    std::list<Row> rows;  // the most recent first
    std::vector<std::optional<std::list<Row>::iterator>> places;
    Queries<double> queries;
    Buffer<double> sums;
  };

  void add_linear(const Vector<double>& total, Index begin, Index end, double* sums) const;
  void add_gaussian(const Queries<double>& queries, Index begin, Index end, double* sums) const;
  void make_row(Context& context, Index object, Cache& cache, float* values) const;

  Matrix<double> instances_;
  Vector<Index> offsets_;
  Vector<double> bag_factors_, diagonal_;
  double gamma_;
  std::optional<DistanceEngine<double>> engine_;  // of the Gaussian kernel
  MatrixOut<float> store_;
  std::size_t capacity_;
  std::vector<Cache> caches_;
};

}  // namespace ambilearn
