#include "core/cluster/kmeans.hpp"

#include <random>

#include "core/cluster/kmeans_spaces.hpp"

namespace ambilearn {
namespace {

using namespace clustering;

// The start's part of the progress bar.
constexpr double kStartShare = 0.5;

// The standard fixes the generator's output, but not that of its distributions.
double uniform(std::mt19937_64& random) { return static_cast<double>(random() >> 11) * 0x1p-53; }

// The entry in which a running sum of weights passes `target`, which is left at the remainder.
// Never an entry of weight zero, whatever the rounding.
Index locate(const double* weights, Index count, double& target) {
  Index found = 0;
  for (Index i = 0; i < count; ++i) {
    if (weights[i] <= 0) continue;
    found = i;
    if (target < weights[i]) break;
    target -= weights[i];
  }
  return found;
}

Index draw_row(const Vector<double>& weights, const Vector<double>& block_weights, double share) {
  double target = share * block_weights.sum();
  const Index first = kBlockRows * locate(block_weights.data(), block_weights.size(), target);
  return first + locate(&weights[first], std::min(kBlockRows, weights.size() - first), target);
}

// For each candidate, the block's part of the inertia if it became a centre.
template <class Estimate>
void sum_potentials(const Estimate* estimates, const double* nearest, Index count, double unit,
                    double* potentials) {
  vectorised([=](auto) {
    for (Index trial = 0; trial < kTrials; ++trial) {
      double total = 0;
#pragma omp simd reduction(+ : total)
      for (Index i = 0; i < count; ++i) {
        const double kept = nearest[i] * unit, offered = estimates[trial * kBlockRows + i];
        total += offered < kept ? offered : kept;
      }
      potentials[trial] = total;
    }
  });
}

// Each centre is the best of a few rows, drawn by their squared distance to the centres so far.
template <class Space>
KMeansResult start(Context& context, Space& space, const KMeansSettings& settings) {
  const Index clusters = settings.clusters;
  const Index rows = space.size(), blocks = block_count(rows, kBlockRows);
  KMeansResult result{Matrix<double>(clusters, space.features()), Vector<Index>::Zero(rows), 0, {}};
  Vector<double> nearest = Vector<double>::Constant(rows, std::numeric_limits<double>::infinity());
  Vector<double> block_weights(blocks);
  Matrix<double> candidates(kTrials, space.features()), potentials(blocks, kTrials);
  Matrix<typename Space::Estimate> estimates(blocks * kTrials, kBlockRows);
  std::mt19937_64 random(settings.seed);

  Index center = 0;
  for (; center < clusters && (center == 0 || block_weights.sum() > 0); ++center) {
    const bool given = center < settings.first_rows.size();
    Index row = given ? settings.first_rows[center] : static_cast<Index>(random() % rows);
    require(!given || (row >= 0 && row < rows && nearest[row] > 0), "A first row is not usable.");
    candidates.setZero();
    for (Index trial = 0; trial < kTrials; ++trial) {
      if (center > 0 && !given) row = draw_row(nearest, block_weights, uniform(random));
      space.add_row(row, 1, &candidates(trial, 0));
    }
    space.propose(candidates);
    for_blocks(context, rows, [&](Block block) {
      auto* out = &estimates(block.number() * kTrials, 0);
      space.estimate(block, out);
      sum_potentials(out, &nearest[block.first], block.end - block.first, space.estimate_unit(),
                     &potentials(block.number(), 0));
    });
    Index best = 0;
    potentials.colwise().sum().minCoeff(&best);
    result.centers.row(center) = candidates.row(best);
    for_blocks(context, rows, [&](Block block) {
      space.adopt(block, best, &estimates(block.number() * kTrials + best, 0), center,
                  nearest.data(), result.labels.data());
      block_weights[block.number()] = nearest.segment(block.first, block.end - block.first).sum();
    });
    context.advance(kStartShare / static_cast<double>(clusters));
  }
  result.centers.conservativeResize(center, Eigen::NoChange);
  return result;
}

template <class Space>
Vector<double> distances_to_centers(Context& context, const Space& space,
                                    const Vector<Index>& labels) {
  Vector<double> distances(space.size());
  for_blocks(context, space.size(), [&](Block block) {
    for (Index row = block.first; row < block.end; ++row) {
      distances[row] = space.distance(row, labels[row]);
    }
  });
  return distances;
}

// The clusters' sums and sizes, kept up to date by moving only the rows that changed.
template <class Space>
class Tally {
 public:
  Tally(Space& space, Index clusters)
      : space_(space),
        sums_(Matrix<double>::Zero(clusters, space.features())),
        sizes_(Vector<Index>::Zero(clusters)),
        counted_(Vector<Index>::Constant(space.size(), -1)) {}

  // Returns how many rows changed cluster.
  Index update(Context& context, const Vector<Index>& labels) {
    std::vector<Index> changed;
    for (Index row = 0; row < labels.size(); ++row) {
      if (labels[row] != counted_[row]) changed.push_back(row);
    }
    // A task owns a run of clusters and takes their rows in order, however many tasks there are.
    const Index count = static_cast<Index>(changed.size());
    const Index run = block_count(sizes_.size(), count > kBlockRows ? context.threads() : 1);
    context.parallel_for(block_count(sizes_.size(), run), [&](Index task, int) {
      for (const Index row : changed) {
        if (counted_[row] >= 0 && counted_[row] / run == task) add(row, counted_[row], -1);
        if (labels[row] / run == task) add(row, labels[row], 1);
      }
    });
    counted_ = labels;
    return count;
  }

  bool has_empty() const { return sizes_.minCoeff() == 0; }

  void refill(Vector<double> distances, Vector<Index>& labels) {
    for (Index cluster = 0; cluster < sizes_.size(); ++cluster) {
      while (sizes_[cluster] == 0) {
        Index row = 0;
        distances.maxCoeff(&row);
        distances[row] = -1;
        if (sizes_[labels[row]] == 1) continue;
        sums_.row(cluster).setZero();
        add(row, labels[row], -1);
        add(row, cluster, 1);
        counted_[row] = labels[row] = cluster;
        space_.forget(row);
      }
    }
  }

  // Puts the centres at the means, and returns how far each went.
  Vector<double> recenter(Matrix<double>& centers) const {
    Vector<double> moves(centers.rows());
    Eigen::RowVectorXd mean;
    for (Index cluster = 0; cluster < centers.rows(); ++cluster) {
      mean = sums_.row(cluster) / static_cast<double>(sizes_[cluster]);
      moves[cluster] = (mean - centers.row(cluster)).norm();
      centers.row(cluster) = mean;
    }
    return moves;
  }

 private:
  void add(Index row, Index cluster, int sign) {
    space_.add_row(row, sign, &sums_(cluster, 0));
    sizes_[cluster] += sign;
  }

  Space& space_;
  Matrix<double> sums_;
  Vector<Index> sizes_, counted_;
};

template <class Space>
KMeansResult cluster(Context& context, Space& space, const KMeansSettings& settings) {
  KMeansResult result = start(context, space, settings);
  Tally<Space> tally(space, result.centers.rows());
  tally.update(context, result.labels);
  Convergence& status = result.status;
  do {
    const Vector<double> moves = tally.recenter(result.centers);
    space.move_to(result.centers, moves);
    for_blocks(context, space.size(),
               [&](Block block) { space.reassign(block, result.labels.data()); });
    status.residual = double(tally.update(context, result.labels)) / double(space.size());
    status.converged = status.residual <= settings.tolerance && !tally.has_empty();
    if (tally.has_empty()) {
      tally.refill(distances_to_centers(context, space, result.labels), result.labels);
    }
    context.advance((1 - kStartShare) / static_cast<double>(settings.max_rounds));
  } while (++status.iterations < settings.max_rounds && !status.converged);
  result.inertia = distances_to_centers(context, space, result.labels).sum();
  return result;
}

void check(Index rows, Index features, const KMeansSettings& settings) {
  require(
      features > 0 && settings.clusters > 0 && settings.clusters <= rows && settings.max_rounds > 0,
      "k-means needs a feature, a round, and from one cluster to as many as there are rows.");
}

}  // namespace

template <class T>
KMeansResult kmeans(Context& context, MatrixIn<T> x, const KMeansSettings& settings) {
  check(x.rows(), x.cols(), settings);
  KMeansResult result;
  context.with_threads([&] {
    DenseSpace<T> space(context, x, settings.clusters);
    result = cluster(context, space, settings);
  });
  return result;
}

KMeansResult kmeans(Context& context, const SparseRows& x, const KMeansSettings& settings) {
  check(x.count, x.width, settings);
  SparseSpace space(x);
  return cluster(context, space, settings);
}

template KMeansResult kmeans<float>(Context&, MatrixIn<float>, const KMeansSettings&);
template KMeansResult kmeans<double>(Context&, MatrixIn<double>, const KMeansSettings&);

}  // namespace ambilearn
