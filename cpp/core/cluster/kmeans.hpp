// k-means: a greedy k-means++ start, then Lloyd's rounds.
//
// Equal rows share a cluster, and there are never more clusters than distinct rows. A row halfway
// between two centres takes the lower one. A cluster that empties takes the row that lies farthest
// from its centre.
#pragma once

#include "core/distance/center_distances.hpp"

namespace ambilearn {

struct KMeansSettings {
  Index clusters;
  std::uint64_t seed;
  Index max_rounds;
  // Rounds end once no more than this share of the rows changes cluster.
  double tolerance;
  // Distinct rows to take as the first centres, in place of drawn ones.
  Vector<Index> first_rows;
};

struct KMeansResult {
  Matrix<double> centers;
  Vector<Index> labels;
  double inertia = 0;
  Convergence status;
};

template <class T>
KMeansResult kmeans(Context& context, MatrixIn<T> x, const KMeansSettings& settings);
KMeansResult kmeans(Context& context, const SparseRows& x, const KMeansSettings& settings);

}  // namespace ambilearn
