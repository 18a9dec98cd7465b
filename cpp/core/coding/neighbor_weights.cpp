// Lawson and Hanson's active-set method on each row's Gram matrix.
//
// The simplex needs no solver of its own. With D the neighbours less the row, the minimiser of
// |D w|^2 + s (1 - sum w)^2 over w >= 0 is a multiple of the minimiser of |D w|^2 over the simplex.
#include "core/coding/neighbor_weights.hpp"

#include <algorithm>
#include <cmath>

#include "core/coding/neighborhood.hpp"
#include "core/runtime/simd.hpp"

namespace ambilearn {
namespace {

constexpr double kRidge = 1e-10;
// Slopes below this share of the largest are rounding.
constexpr double kTolerance = 1e-14;

// Minimises w' gram w / 2 - linear' w over w >= 0, for a positive definite `gram`.
class NonNegativeSolver {
 public:
  explicit NonNegativeSolver(Index size)
      : gram(size, size), linear(size), size_(size), factor_(size, size), trial_(size) {}

  Matrix<double> gram;
  Vector<double> linear;

  Convergence solve(double* weights) {
    std::fill_n(weights, size_, 0.0);
    active_.clear();
    factored_ = 0;
    const double scale = linear.cwiseAbs().maxCoeff();
    for (Index step = 0;; ++step) {
      Index entering = -1;
      double steepest = kTolerance * scale;
      for (Index i = 0; i < size_; ++i) {
        if (weights[i] > 0) continue;
        double slope = linear[i];
        for (const Index j : active_) slope -= gram(i, j) * weights[j];
        if (slope > steepest) steepest = slope, entering = i;
      }
      if (entering < 0) return {true, step, 0};
      active_.push_back(entering);
      solve_active();
      // In exact arithmetic the entering weight is positive, so anything else means we are done.
      if (!(trial_[active_.size() - 1] > 0) || step == 10 * size_) {
        return {steepest <= 1e-9 * scale, step, steepest / scale};
      }
      while (!move_to_trial(weights)) solve_active();
    }
  }

 private:
  // The unconstrained minimiser over the active variables. The factor holds inverse pivots.
  void solve_active() {
    const Index count = active_.size();
    for (; factored_ < count; ++factored_) {
      double* row = &factor_(factored_, 0);
      for (Index j = 0; j <= factored_; ++j) {
        double value = gram(active_[factored_], active_[j]);
        for (Index l = 0; l < j; ++l) value -= row[l] * factor_(j, l);
        row[j] = j < factored_ ? value * factor_(j, j) : 1 / std::sqrt(value);
      }
    }
    for (Index i = 0; i < count; ++i) {
      double value = linear[active_[i]];
      for (Index j = 0; j < i; ++j) value -= factor_(i, j) * trial_[j];
      trial_[i] = value * factor_(i, i);
    }
    for (Index i = count - 1; i >= 0; --i) {
      trial_[i] *= factor_(i, i);
      for (Index j = 0; j < i; ++j) trial_[j] -= factor_(i, j) * trial_[i];
    }
  }

  // Moves as far as the bounds allow and drops what reached zero; true if it got all the way.
  bool move_to_trial(double* weights) {
    const Index count = active_.size();
    double length = 1;
    Index blocking = -1;
    for (Index i = 0; i < count; ++i) {
      if (trial_[i] > 0) continue;
      const double reach = weights[active_[i]] / (weights[active_[i]] - trial_[i]);
      if (blocking < 0 || reach < length) length = reach, blocking = i;
    }
    Index kept = 0;
    for (Index i = 0; i < count; ++i) {
      double& weight = weights[active_[i]];
      weight = blocking < 0 ? trial_[i] : weight + length * (trial_[i] - weight);
      if (i != blocking && weight > 0) {
        active_[kept++] = active_[i];
      } else {
        weight = 0;
        factored_ = std::min(factored_, i);
      }
    }
    active_.resize(kept);
    return blocking < 0;
  }

  Index size_, factored_ = 0;
  Matrix<double> factor_;
  Vector<double> trial_;
  std::vector<Index> active_;
};

// Fills the solver's problem, scaled so that the largest diagonal entry is about 1.
void pose(const Neighborhood& rows, bool sum_to_one, NonNegativeSolver& solver) {
  const Index count = solver.linear.size(), stride = rows.stride();
  vectorised([&](auto width) {
    for (Index i = 0; i < count; ++i) {
      solver.linear[i] = sum_to_one ? 1 : dot(width, rows.row(i), rows.row(count), stride);
      for (Index j = 0; j <= i; ++j) {
        solver.gram(i, j) = solver.gram(j, i) = dot(width, rows.row(i), rows.row(j), stride);
      }
    }
  });
  const double scale = 1 / std::max(solver.gram.diagonal().maxCoeff(), 1e-290);
  solver.gram = solver.gram.array() * scale + double(sum_to_one);
  solver.gram.diagonal().array() += kRidge;
  if (!sum_to_one) solver.linear *= scale;
}

}  // namespace

Convergence neighbor_weights(Context& context, const Rows& x, const Rows& references,
                             MatrixIn<Index> indices, bool sum_to_one, MatrixOut<double> weights) {
  const Index rows = x.count(), count = indices.cols();
  require(references.width() == x.width() && indices.rows() == rows && weights.rows() == rows &&
              weights.cols() == count,
          "The rows, their neighbours and the weights differ in shape.");
  if (indices.size() == 0) return {};
  require(indices.minCoeff() >= 0 && indices.maxCoeff() < references.count(),
          "A neighbour's index is outside the references.");
  constexpr Index kBlock = 128;
  std::vector<Convergence> endings(block_count(rows, kBlock));
  std::vector<Neighborhood> gathered(context.threads());
  context.parallel_for(endings.size(), [&](Index block, int thread) {
    NonNegativeSolver solver(count);
    for (Index row = block * kBlock; row < std::min(rows, (block + 1) * kBlock); ++row) {
      if (count > 50) context.checkpoint();
      gathered[thread].gather(x, row, references, indices.row(row).data(), count, sum_to_one);
      pose(gathered[thread], sum_to_one, solver);
      endings[block].merge(solver.solve(&weights(row, 0)));
      if (sum_to_one) weights.row(row) /= weights.row(row).sum();
    }
  });
  return worst_of(endings);
}

}  // namespace ambilearn
