#include "core/mixture/marginal.hpp"

#include <numeric>

#include "core/runtime/simd.hpp"

namespace ambilearn {
namespace {

// Replaces the values by their softmax, and returns the log of its normaliser.
AMBILEARN_INLINE inline double normalise(double* values, Index count) {
  const double top = Eigen::Map<Vector<double>>(values, count).maxCoeff();
  double total = 0;
#pragma omp simd reduction(+ : total)
  for (Index i = 0; i < count; ++i) {
    values[i] = exp_nonpositive(values[i] - top);
    total += values[i];
  }
  const double factor = 1 / total;
  for (Index i = 0; i < count; ++i) values[i] *= factor;
  return top + std::log(total);
}

}  // namespace

double marginal_loss(Context& context, MatrixIn<double> logits, MatrixIn<double> logs,
                     MatrixOut<double> slopes) {
  const Index rows = logits.rows(), width = logits.cols();
  require(width > 0 && logs.rows() == rows && logs.cols() == width && slopes.rows() == rows &&
              slopes.cols() == width,
          "The logits, the likelihoods and the slopes differ in shape.");
  constexpr Index kHeight = 128;
  std::vector<double> sums(block_count(rows, kHeight));
  context.parallel_for(sums.size(), [&](Index task, int) {
    std::vector<double> joint(width);
    sums[task] = vectorised([&](auto) {
      double sum = 0, *posterior = joint.data();
      for (Index row = task * kHeight; row < std::min(rows, (task + 1) * kHeight); ++row) {
        const double *own = logits.row(row).data(), *seen = logs.row(row).data();
        double* prior = slopes.row(row).data();
        for (Index i = 0; i < width; ++i) posterior[i] = (prior[i] = own[i]) + seen[i];
        sum += normalise(prior, width) - normalise(posterior, width);
        for (Index i = 0; i < width; ++i) prior[i] -= posterior[i];
      }
      return sum;
    });
  });
  return std::accumulate(sums.begin(), sums.end(), 0.0);
}

}  // namespace ambilearn
