// A row and its neighbours, dense or sparse, copied into one small dense matrix.
#pragma once

#include "core/linalg/rows.hpp"

namespace ambilearn {

// Sparse rows get new coordinates that keep every inner product: one for each column that two of
// them share, and one more for each row, which holds the length of all its other entries.
// Keep one for each thread.
class alignas(64) Neighborhood {
 public:
  // The neighbours come first and the row last. With `relative`, it is subtracted from them.
  void gather(const Rows& x, Index row, const Rows& references, const Index* neighbors, Index count,
              bool relative);

  Index depth() const { return depth_; }
  // Rows are padded with zeros to whole registers.
  Index stride() const { return round_up(depth_, 8); }
  const double* row(Index index) const { return values_.data() + index * stride(); }
  Eigen::Map<Matrix<double>> matrix() { return {values_.data(), count_ + 1, stride()}; }

 private:
  template <class T>
  void copy(MatrixIn<T> x, Index row, MatrixIn<T> references, const Index* neighbors,
            bool relative);
  void copy(const SparseRows& x, Index row, const SparseRows& references, const Index* neighbors,
            bool relative);

  Index count_ = 0, depth_ = 0;
  Buffer<double> values_;
  std::vector<std::int32_t> places_;  // of the sparse columns
};

}  // namespace ambilearn
