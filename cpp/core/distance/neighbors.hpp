// Exact k nearest neighbours.
#pragma once

#include "core/runtime/parallel.hpp"

namespace ambilearn {

// Fills each row of `indices` and `distances` with the nearest references, nearest first and ties
// by index. With `skip_self`, row i of x is reference i and is not its own neighbour.
template <class T>
void nearest_neighbors(Context& context, MatrixIn<T> x, MatrixIn<T> references, bool skip_self,
                       MatrixOut<Index> indices, MatrixOut<double> distances);

}  // namespace ambilearn
