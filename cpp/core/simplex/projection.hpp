// Euclidean projection onto the probability simplex.
#pragma once

#include <algorithm>

#include "core/runtime/parallel.hpp"

namespace ambilearn {

// Michelot's method: raise a threshold to the mean excess of the values above it until none drops
// out. It needs no sorting, and a pass or two for the few candidates of a row.
inline void project_onto_simplex(double* values, Index count) {
  if (count == 0) return;
  // Measured from the largest value, so that huge inputs do not swamp the sum of 1.
  const double largest = *std::max_element(values, values + count);
  double threshold = -1;
  for (Index previous = count + 1;;) {
    double sum = 0;
    Index above = 0;
    for (Index i = 0; i < count; ++i) {
      const bool counts = values[i] - largest > threshold;
      sum += counts ? values[i] - largest : 0;
      above += counts;
    }
    if (above >= previous) break;
    previous = above;
    threshold = (sum - 1) / static_cast<double>(above);
  }
  for (Index i = 0; i < count; ++i) values[i] = std::max(values[i] - largest - threshold, 0.0);
}

// Projects each row, in place, onto the simplex over its entries in `mask`; the others become zero.
// `values` holds several runs side by side. In a run, the rows that `whole` marks have no mask.
template <class T>
void project_rows(Context& context, MatrixIn<bool> mask, MatrixIn<bool> whole, MatrixOut<T> values);

}  // namespace ambilearn
