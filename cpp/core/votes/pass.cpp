#include "core/votes/pass.hpp"

#include <cmath>

namespace ambilearn {
namespace {

using Row = Eigen::Array<double, 1, Eigen::Dynamic>;

struct Sums {
  Matrix<double> counts, seen;
  Vector<double> right;
  Row total;
  double log_likelihood = 0;
};

// Each run of rows has sums of its own, which are added in order. The number of runs follows from
// the data alone, so every thread count gives the same bits. Large sums get few runs.
Index run_count(Index votes, Index classes, Index sum_rows) {
  constexpr Index kMostRuns = 16, kLeastWork = 1 << 16, kMostEntries = 1 << 24;
  const Index worthwhile = std::min(votes * classes / kLeastWork, votes / (2 * sum_rows));
  return std::clamp<Index>(std::min(worthwhile, kMostEntries / (sum_rows * classes)), 1, kMostRuns);
}

bool all_below(VectorIn<Index> numbers, Index size) {
  return (numbers.array() >= 0 && numbers.array() < size).all();
}

}  // namespace

double sum_votes(Context& context, VectorIn<Index> starts, VectorIn<Index> sources,
                 VectorIn<Index> choices, VectorIn<Index> cells, VectorIn<Index> known,
                 const SparseRows& members, MatrixIn<double> log_table, VectorIn<double> scales,
                 MatrixIn<double> log_priors, VectorIn<double> smoothing, double anchor,
                 MatrixOut<double> counts, MatrixOut<double> seen, VectorOut<double> right,
                 VectorOut<double> total) {
  const Index rows = known.size(), votes = sources.size(), classes = members.width;
  const Index n_sources = log_priors.rows(), n_cells = log_table.rows();
  require(classes > 0 && n_sources > 0 && choices.size() == votes && cells.size() == votes &&
              log_table.cols() == classes && log_priors.cols() == classes &&
              scales.size() == n_sources && smoothing.size() == classes &&
              counts.rows() == n_cells && counts.cols() == classes && seen.rows() == n_sources &&
              seen.cols() == classes && right.size() == n_sources && total.size() == classes,
          "The arrays of the votes do not fit together.");
  require(starts.size() == rows + 1 && starts[0] == 0 && starts[rows] == votes &&
              std::is_sorted(starts.begin(), starts.end()) && all_below(sources, n_sources) &&
              all_below(choices, members.count) && all_below(cells, n_cells) &&
              (known.array() < classes).all(),
          "A vote names a row, source, choice or class that does not exist.");

  const Index runs = run_count(votes, classes, n_cells + n_sources);
  std::vector<Sums> parts(static_cast<std::size_t>(runs));
  context.parallel_for(runs, [&](Index run, int) {
    Sums sums{Matrix<double>::Zero(n_cells, classes), Matrix<double>::Zero(n_sources, classes),
              Vector<double>::Zero(n_sources), Row::Zero(classes)};
    Row logits(classes), count(classes), posterior(classes);
    for (Index row = rows * run / runs; row < rows * (run + 1) / runs; ++row) {
      if (row % 1024 == 0) context.checkpoint();
      const Index first = starts[row], end = starts[row + 1];
      if (first == end) continue;
      logits.setZero();
      const double part = 1 / static_cast<double>(end - first);
      count = smoothing.transpose();
      for (Index vote = first; vote < end; ++vote) {
        const Index source = sources[vote];
        logits += scales[source] * log_table.row(cells[vote]).array() +
                  part * log_priors.row(source).array();
        members.add_to(choices[vote], 1, count.data());
      }
      if (known[row] >= 0) {
        sums.log_likelihood += logits[known[row]];
        posterior.setZero();
        posterior[known[row]] = 1;
      } else {
        const double top = logits.maxCoeff();
        // The floor keeps out subnormal numbers, whose arithmetic is slow.
        posterior = (logits - top).max(-300.0).exp();
        const double evidence = posterior.sum();
        sums.log_likelihood += top + std::log(evidence);
        count = count.square().square();
        posterior = posterior * ((1 - anchor) / evidence) + count * (anchor / count.sum());
      }
      sums.total += posterior;
      for (Index vote = first; vote < end; ++vote) {
        sums.counts.row(cells[vote]).array() += posterior;
        sums.seen.row(sources[vote]).array() += posterior;
        const Index choice = choices[vote];
        for (Index entry = members.starts[choice]; entry < members.starts[choice + 1]; ++entry) {
          sums.right[sources[vote]] += posterior[members.columns[entry]];
        }
      }
    }
    parts[static_cast<std::size_t>(run)] = std::move(sums);
  });

  double log_likelihood = 0;
  for (const Sums& sums : parts) {
    counts += sums.counts;
    seen += sums.seen;
    right += sums.right;
    total += sums.total.matrix().transpose();
    log_likelihood += sums.log_likelihood;
  }
  return log_likelihood;
}

}  // namespace ambilearn
