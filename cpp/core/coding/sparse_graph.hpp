// Row i of the graph minimises |x_i - sum_{j != i} r_j x_j|^2 / 2 + sparsity |r|_1.
//
// Each function codes rows [first, first + count) only, so that machines can share the work. The
// residual of the exact solvers is the worst miss of the optimality conditions over the sparsity.
#pragma once

#include "core/linalg/rows.hpp"
#include "core/runtime/parallel.hpp"

namespace ambilearn {

struct GraphSettings {
  double sparsity;
  Index max_iterations;
  double tolerance;
};

// In CSR form, with sorted columns.
struct Graph {
  Vector<Index> offsets;
  Vector<std::int32_t> columns;
  Vector<double> weights;
  Convergence status;
};

// Plain ADMM, with rho the mean squared length of a row.
Graph admm_graph(Context& context, MatrixIn<double> x, Index first, Index count,
                 const GraphSettings& settings);

// Exact. Of equal rows, the one with the lowest index gets the weight.
Graph exact_graph(Context& context, MatrixIn<double> x, Index first, Index count,
                  const GraphSettings& settings);

// Exact, but row first + i may use only the rows neighbors(i, :).
Graph neighbor_graph(Context& context, const Rows& x, Index first, MatrixIn<Index> neighbors,
                     const GraphSettings& settings);

}  // namespace ambilearn
