// Distances and kernels between bags of instances. No instance-by-instance matrix is ever held.
//
// Bag i is rows [offsets[i], offsets[i + 1]) of one matrix. Instances are read in their own
// precision and widened a block at a time: a minimum picks out the very distances that cancel
// most, so single-precision arithmetic would not be safe.
#pragma once

#include "core/runtime/parallel.hpp"

namespace ambilearn {

enum class BagMeasure {
  kMax,       // the largest distance from an instance to the other bag
  kMin,       // the distance between the closest pair
  kAverage,   // the mean distance from an instance to the other bag
  kGaussian,  // the mean over all pairs of exp(-gamma |a - b|^2)
};

// out(i, j) = measure(bag i of x, bag j of z). With `symmetric`, x is z and half the work is saved.
template <class T>
void compare_bags(Context& context, MatrixIn<T> x, VectorIn<Index> x_offsets, MatrixIn<T> z,
                  VectorIn<Index> z_offsets, bool symmetric, BagMeasure measure, double gamma,
                  MatrixOut<T> out);

// The kGaussian measure of each bag with itself.
template <class T>
Vector<double> self_similarity(Context& context, MatrixIn<T> x, VectorIn<Index> offsets,
                               double gamma);

inline void require_bags(VectorIn<Index> offsets, Index instances) {
  const Index count = offsets.size() - 1;
  require(count > 0 && offsets[0] == 0 && offsets[count] == instances &&
              (offsets.tail(count).array() > offsets.head(count).array()).all(),
          "The offsets do not cut the instances into bags.");
}

}  // namespace ambilearn
