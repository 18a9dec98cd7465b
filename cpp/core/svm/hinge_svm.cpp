#include "core/svm/hinge_svm.hpp"

#include <cmath>
#include <numeric>
#include <random>

#include "core/runtime/simd.hpp"

namespace ambilearn {
namespace {

template <class Width>
Convergence descend(Width width, Context& context, MatrixIn<float> x, const Vector<double>& norms,
                    const double* costs, double tolerance, Index max_passes, double* duals,
                    float* weights) {
  const Index size = x.rows(), features = x.cols();
  const auto add_row = [&](Index i, double amount) {
    const float *row = x.row(i).data(), factor = static_cast<float>(amount);
#pragma omp simd
    for (Index k = 0; k < features; ++k) weights[k] += factor * row[k];
  };
  for (Index i = 0; i < size; ++i) {
    if (duals[i] != 0) add_row(i, duals[i]);
  }

  std::vector<Index> order(size);
  std::iota(order.begin(), order.end(), 0);
  std::mt19937_64 random;  // a fixed seed: the order changes the speed, not the optimum
  Index active = size, visits = 0;
  for (double worst = HUGE_VAL; visits / size < max_passes;) {
    const bool complete = active == size;
    const double previous = worst;
    for (Index i = active; i > 1; --i) std::swap(order[i - 1], order[random() % i]);
    worst = 0;
    Index kept = 0;
    for (Index place = 0; place < active; ++place, ++visits) {
      if (visits % 4096 == 0) context.checkpoint();
      if (place + 1 < active) {
        const float* next = x.row(order[place + 1]).data();
        for (Index k = 0; k < features; k += 16) __builtin_prefetch(next + k);
      }
      const Index i = order[place];
      const double lower = std::min(costs[i], 0.0), upper = std::max(costs[i], 0.0);
      const double slope =
          std::copysign(1.0, costs[i]) - dot(width, weights, x.row(i).data(), features);
      const bool blocked = slope > 0 ? duals[i] >= upper : duals[i] <= lower;
      // A row pressed firmly against its bound rests until the others have converged.
      if (blocked && std::abs(slope) > previous / 2) continue;
      std::swap(order[kept++], order[place]);
      if (blocked) continue;
      worst = std::max(worst, std::abs(slope));
      const double value = std::clamp(duals[i] + slope / norms[i], lower, upper);
      add_row(i, value - duals[i]);
      duals[i] = value;
    }
    if (worst <= tolerance && complete) return {true, block_count(visits, size), worst};
    if (visits / size >= max_passes) return {false, max_passes, worst};
    active = worst <= tolerance ? size : kept;
    if (worst <= tolerance) worst = 4 * tolerance;
  }
  return {false, 0, HUGE_VAL};
}

}  // namespace

Convergence hinge_svms(Context& context, MatrixIn<float> x, MatrixIn<double> signed_costs,
                       double tolerance, Index max_passes, MatrixOut<double> duals,
                       MatrixOut<double> weights) {
  const Index labels = signed_costs.rows();
  require(x.rows() > 0 && signed_costs.cols() == x.rows() && duals.rows() == labels &&
              duals.cols() == x.rows() && weights.rows() == labels && weights.cols() == x.cols(),
          "The costs, duals or weights have the wrong shape.");
  const Vector<double> norms = x.rowwise().squaredNorm().cast<double>().cwiseMax(1e-30);
  std::vector<Convergence> outcomes(labels);
  context.parallel_for(labels, [&](Index label, int) {
    Buffer<float> found(x.cols(), 0);
    outcomes[label] = vectorised([&](auto width) {
      return descend(width, context, x, norms, signed_costs.row(label).data(), tolerance,
                     max_passes, duals.row(label).data(), found.data());
    });
    std::copy(found.begin(), found.end(), weights.row(label).data());
    context.advance(1.0 / static_cast<double>(labels));
  });
  return worst_of(outcomes);
}

}  // namespace ambilearn
