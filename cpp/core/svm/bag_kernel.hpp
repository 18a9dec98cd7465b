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
  // kernel with itself. Each of `threads` has its own cache, and its share of `cache_bytes`.
  BagKernel(MatrixIn<double> instances, VectorIn<Index> offsets, VectorIn<double> bag_factors,
            VectorIn<double> diagonal, std::optional<double> gamma, Index cache_bytes, int threads);

  Index size() const { return diagonal_.size(); }
  int threads() const { return static_cast<int>(caches_.size()); }
  double diagonal(Index object) const { return diagonal_[object]; }
  // Stays valid while this thread asks for three more rows.
  const float* row(Context& context, Index object, int thread);

 private:
  struct Row {
    Index object;
    Buffer<float> values;
  };
  struct alignas(64) Cache {
    std::list<Row> rows;  // the most recent first
    std::vector<std::optional<std::list<Row>::iterator>> places;
    Queries<double> queries;
    Buffer<double> strip, sums;
  };

  void sum_rows(Context& context, Index first, Index last, Cache& cache) const;

  Matrix<double> instances_;
  Vector<Index> offsets_;
  Vector<double> bag_factors_, diagonal_;
  double gamma_;
  std::optional<DistanceEngine<double>> engine_;  // of the Gaussian kernel
  std::size_t capacity_;
  std::vector<Cache> caches_;
};

}  // namespace ambilearn
