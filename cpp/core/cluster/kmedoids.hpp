// k-medoids by eager swaps: each point in turn replaces the medoid whose loss of it costs least,
// if that lowers the total. One scan of a point's distances prices all k swaps, as in Schubert and
// Rousseeuw's FasterPAM.
#pragma once

#include "core/runtime/parallel.hpp"

namespace ambilearn {

// The first row of a square matrix with an entry that is negative, not finite, or further than
// `slack` from its mirror image (from zero, on the diagonal). -1 if there is none.
template <class T>
Index first_improper_row(Context& context, MatrixIn<T> distances, double slack);

// Improves `medoids`, which are distinct, until no swap helps. They end in ascending order, and
// `labels` holds each point's nearest: the first on ties, except that a medoid is its own.
// The residual is the fall of the loss in the last pass.
template <class T>
Convergence kmedoids(Context& context, MatrixIn<T> distances, Index max_passes,
                     VectorOut<Index> medoids, VectorOut<Index> labels);

}  // namespace ambilearn
