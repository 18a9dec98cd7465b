#include "core/simplex/propagation.hpp"

#include <cmath>
#include <numeric>

#include "core/simplex/projection.hpp"

namespace ambilearn {

Propagation::Propagation(Context& context, const SparseRows& graph, MatrixIn<bool> mask)
    : label_count_(mask.cols()) {
  const Index order = mask.rows();
  require(graph.count == order && graph.width == order, "The graph does not match the mask.");
  require(mask.count() < Index{1} << 32, "There are more than 2^32 candidates.");
  Matrix<std::uint32_t> entries(order, label_count_);
  for (Index row = 0; row < order; ++row) {
    for (Index label = 0; label < label_count_; ++label) {
      entries(row, label) = static_cast<std::uint32_t>(labels_.size());
      if (mask(row, label)) labels_.push_back(static_cast<std::uint32_t>(label));
    }
    require(Index(labels_.size()) > row_offsets_.back(), "A row has no candidate.");
    row_offsets_.push_back(labels_.size());
  }
  for (Index row = 0; row < order; ++row) {
    if (row % 1024 == 0) context.checkpoint();
    for (Index entry = row_offsets_[row]; entry < row_offsets_[row + 1]; ++entry) {
      for (Index edge = graph.starts[row]; edge < graph.starts[row + 1]; ++edge) {
        if (!mask(graph.columns[edge], labels_[entry])) continue;
        link_sources_.push_back(entries(graph.columns[edge], labels_[entry]));
        link_weights_.push_back(graph.values[edge]);
      }
      link_offsets_.push_back(link_sources_.size());
    }
  }
}

std::vector<double> Propagation::gather(MatrixIn<double> matrix) const {
  require(matrix.rows() == rows() && matrix.cols() == label_count_,
          "The confidences do not match the mask.");
  std::vector<double> values(labels_.size());
  for (Index row = 0; row < rows(); ++row) {
    for (Index entry = row_offsets_[row]; entry < row_offsets_[row + 1]; ++entry) {
      values[entry] = matrix(row, labels_[entry]);
    }
  }
  return values;
}

double Propagation::inflow(Index entry, const std::vector<double>& values) const {
  double total = 0;
  for (Index link = link_offsets_[entry]; link < link_offsets_[entry + 1]; ++link) {
    total += link_weights_[link] * values[link_sources_[link]];
  }
  return total;
}

Convergence Propagation::run(Context& context, MatrixIn<double> source, double share, bool project,
                             Index max_iterations, double tolerance,
                             MatrixOut<double> confidences) const {
  constexpr Index kBlock = 256;
  const std::vector<double> supply = gather(source);
  std::vector<double> current = gather(confidences), next(current.size(), 1.0);
  std::vector<double> moves(block_count(rows(), kBlock));
  const auto step = [&](Index block, int) {
    double moved = 0;
    for (Index row = block * kBlock; row < std::min(rows(), (block + 1) * kBlock); ++row) {
      const Index first = row_offsets_[row], end = row_offsets_[row + 1];
      if (end - first == 1) {
        next[first] = 1;
        continue;
      }
      double sum = 0;
      for (Index entry = first; entry < end; ++entry) {
        sum += next[entry] = (1 - share) * supply[entry] + share * inflow(entry, current);
      }
      if (project) project_onto_simplex(&next[first], end - first);
      for (Index entry = first; entry < end; ++entry) {
        if (!project) next[entry] = sum > 0 ? next[entry] / sum : current[entry];
        moved += (next[entry] - current[entry]) * (next[entry] - current[entry]);
      }
    }
    moves[block] = moved;
  };

  Convergence status{false};
  context.with_threads([&] {
    while (!status.converged && status.iterations < max_iterations) {
      context.parallel_for(moves.size(), step);
      current.swap(next);
      status.residual =
          std::sqrt(std::accumulate(moves.begin(), moves.end(), 0.0) / double(rows()));
      status.converged = status.residual <= tolerance;
      ++status.iterations;
    }
  });
  confidences.setZero();
  for (Index row = 0; row < rows(); ++row) {
    for (Index entry = row_offsets_[row]; entry < row_offsets_[row + 1]; ++entry) {
      confidences(row, labels_[entry]) = current[entry];
    }
  }
  return status;
}

double Propagation::agreement(MatrixIn<double> confidences) const {
  const std::vector<double> values = gather(confidences);
  double total = 0;
  for (Index entry = 0; entry < Index(values.size()); ++entry) {
    if (values[entry] != 0) total += values[entry] * inflow(entry, values);
  }
  return total;
}

}  // namespace ambilearn
