// Exact k nearest neighbours.
#pragma once

#include "core/linalg/rows.hpp"
#include "core/runtime/parallel.hpp"

namespace ambilearn {

// Fills each row of `indices` and `distances` with the nearest references, nearest first and ties
// by index. With `skip_self`, row i of x is reference i and is not its own neighbour.
void nearest_neighbors(Context& context, const Rows& x, const Rows& references, bool skip_self,
                       MatrixOut<Index> indices, MatrixOut<double> distances);

}  // namespace ambilearn
