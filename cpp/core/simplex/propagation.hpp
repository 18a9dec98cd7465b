// Label propagation along a graph, over candidate entries only.
#pragma once

#include "core/linalg/sparse.hpp"
#include "core/runtime/parallel.hpp"

namespace ambilearn {

// A label passes along an edge only if it is a candidate at both ends. Listing those links once
// makes a step cost their number, which is far below edges x labels.
class Propagation {
 public:
  Propagation(Context& context, const SparseRows& graph, MatrixIn<bool> mask);

  // Repeats P = fit((1 - share) * source + share * graph * P), where `fit` takes each row to the
  // simplex over its candidates: by projection, or else by rescaling. The residual is the root mean
  // square of the rows' last moves.
  Convergence run(Context& context, MatrixIn<double> source, double share, bool project,
                  Index max_iterations, double tolerance, MatrixOut<double> confidences) const;

  // tr(P' graph P), for a P that is zero outside the candidates.
  double agreement(MatrixIn<double> confidences) const;

 private:
  Index rows() const { return row_offsets_.size() - 1; }
  std::vector<double> gather(MatrixIn<double> matrix) const;
  double inflow(Index entry, const std::vector<double>& values) const;

  Index label_count_;
  std::vector<Index> row_offsets_{0}, link_offsets_{0};
  std::vector<std::uint32_t> labels_, link_sources_;
  std::vector<double> link_weights_;
};

}  // namespace ambilearn
