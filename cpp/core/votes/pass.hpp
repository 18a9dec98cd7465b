// One round of EM over votes: each row's posterior is made, added to the sums, and forgotten.
#pragma once

#include "core/linalg/sparse.hpp"
#include "core/runtime/parallel.hpp"

namespace ambilearn {

// Row i has the votes starts[i] to starts[i + 1]. A vote has a source, a choice (a row of
// `members`, whose values split the vote among its classes) and a cell (a row of `log_table`).
//
//   model  ~ exp(mean of log_priors[source] + sum of scales[source] * log_table[cell])
//   count  ~ (smoothing + sum of members[choice]) ^ 4
//   posterior = (1 - anchor) * model + anchor * count, or class known[i] if that is not negative
//
// The posterior is added to `counts` for each cell, to `seen` for each source, and to `total`.
// `right` gets, for each source, the posterior of the classes that it chose. Rows with no vote are
// passed over. Returns the log likelihood of the votes.
double sum_votes(Context& context, VectorIn<Index> starts, VectorIn<Index> sources,
                 VectorIn<Index> choices, VectorIn<Index> cells, VectorIn<Index> known,
                 const SparseRows& members, MatrixIn<double> log_table, VectorIn<double> scales,
                 MatrixIn<double> log_priors, VectorIn<double> smoothing, double anchor,
                 MatrixOut<double> counts, MatrixOut<double> seen, VectorOut<double> right,
                 VectorOut<double> total);

}  // namespace ambilearn
