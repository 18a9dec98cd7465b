// One small constrained least-squares problem for each row: rebuild it from its neighbours.
#pragma once

#include "core/linalg/rows.hpp"
#include "core/runtime/parallel.hpp"

namespace ambilearn {

// Row i of `weights` minimises |x_i - sum_j w_j references[indices(i, j)]|^2 over w >= 0, and with
// `sum_to_one` over the simplex. A ridge of 1e-10 of the problem's scale picks, of many minimisers,
// the shortest: equal neighbours share their weight equally.
Convergence neighbor_weights(Context& context, const Rows& x, const Rows& references,
                             MatrixIn<Index> indices, bool sum_to_one, MatrixOut<double> weights);

}  // namespace ambilearn
