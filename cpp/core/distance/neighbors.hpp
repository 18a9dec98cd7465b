// The k nearest neighbours, among all references or among those in a few cells.
#pragma once

#include "core/linalg/rows.hpp"
#include "core/runtime/parallel.hpp"

namespace ambilearn {

// Fills each row of `indices` and `distances` with the nearest references, nearest first and ties
// by index. With `skip_self`, row i of x is reference i and is not its own neighbour.
void nearest_neighbors(Context& context, const Rows& x, const Rows& references, bool skip_self,
                       MatrixOut<Index> indices, MatrixOut<double> distances);

// The same for dense rows, among the references r with cells[r] in probes(i, :), which are distinct
// and best nearest first. Where those are too few, the index is -1 and the distance infinite.
void search_cells(Context& context, const Rows& x, MatrixIn<Index> probes, const Rows& references,
                  VectorIn<Index> cells, bool skip_self, MatrixOut<Index> indices,
                  MatrixOut<double> distances);

}  // namespace ambilearn
