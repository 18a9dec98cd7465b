// Distances from many rows, dense or sparse, to a few dense centres.
#pragma once

#include "core/linalg/sparse.hpp"
#include "core/runtime/parallel.hpp"

namespace ambilearn {

// The sparse counterpart of DistanceEngine. It keeps the centres feature by feature, so that each
// stored entry of a row costs one short vector operation.
class SparseEngine {
 public:
  SparseEngine() = default;
  explicit SparseEngine(MatrixIn<double> centers);

  Index padded_size() const { return static_cast<Index>(norms_.size()); }
  // Writes padded_size() values. What cancels to within rounding becomes exactly zero.
  void squared_distances(const SparseRows& rows, Index row, double* out) const;

 private:
  Buffer<double> by_feature_, norms_;
};

// Euclidean distances, not squared, in double precision.
template <class T>
void center_distances(Context& context, MatrixIn<T> x, MatrixIn<double> centers,
                      MatrixOut<double> out);
void center_distances(Context& context, const SparseRows& x, MatrixIn<double> centers,
                      MatrixOut<double> out);

}  // namespace ambilearn
