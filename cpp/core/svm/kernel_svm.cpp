// Pairs are chosen by their second-order gain, as in Fan, Chen and Lin (JMLR 6, 2005).
#include "core/svm/kernel_svm.hpp"

#include "core/runtime/simd.hpp"

namespace ambilearn {
namespace {

constexpr double kInfinity = std::numeric_limits<double>::infinity();
constexpr double kFlat = 1e-12;  // stands in for a curvature of zero

// The kernel is read in single precision. The solver stops early, so its path shows in its answer,
// and that path should not turn on the last bits of the kernel.
inline double rounded(double value) { return static_cast<float>(value); }

// The first place of the greatest value(i). `values` is scratch, and keeps them.
template <class Value>
AMBILEARN_INLINE inline Index greatest(double* values, Index size, Value value) {
  constexpr Index kLanes = 16;
  std::fill(values + size, values + round_up(size, kLanes), -kInfinity);
#pragma omp simd
  for (Index i = 0; i < size; ++i) values[i] = value(i);
  double tops[kLanes];
  std::copy_n(values, kLanes, tops);
  for (Index first = kLanes; first < size; first += kLanes) {
#pragma omp simd
    for (Index k = 0; k < kLanes; ++k) {
      tops[k] = values[first + k] > tops[k] ? values[first + k] : tops[k];
    }
  }
  const double top = *std::max_element(tops, tops + kLanes);
  Index place = size - 1;
  for (Index k = 0; k < kLanes; ++k) {
    for (Index i = k; tops[k] == top && i < place; i += kLanes) {
      if (values[i] == top) place = i;
    }
  }
  return place;
}

}  // namespace

Convergence kernel_svm(Context& context, MatrixIn<double> kernel, VectorIn<double> signs,
                       double cost, double tolerance, Index max_steps, VectorOut<double> weights) {
  const Index size = signs.size();
  require(kernel.rows() == size && kernel.cols() == size && weights.size() == size + 1,
          "The kernel or the weights have the wrong shape.");
  require(size > 0 && signs.minCoeff() < 0 && signs.maxCoeff() > 0, "Both signs must occur.");
  const Vector<double> lower = cost * signs.cwiseMin(0), upper = cost * signs.cwiseMax(0);
  const Vector<double> diagonal = kernel.diagonal().unaryExpr(&rounded);
  Vector<double> slopes = signs;
  Buffer<double> scratch(size + 16);
  weights.setZero();

  return vectorised([&, size, u = weights.data(), s = slopes.data(), values = scratch.data(),
                     low = lower.data(), high = upper.data(), own = diagonal.data()](auto) {
    const auto falling = [=](Index k) { return u[k] > low[k] ? 0 : kInfinity; };
    for (Index step = 0;; ++step) {
      const Index i =
          greatest(values, size, [=](Index k) { return s[k] - (u[k] < high[k] ? 0 : kInfinity); });
      const double highest = s[i], *row = kernel.row(i).data(), first = own[i];
      const auto curvature = [=](Index k) {
        const double bend = first + own[k] - 2 * rounded(row[k]);
        return bend > kFlat ? bend : kFlat;
      };
      const Index j = greatest(values, size, [=](Index k) {
        return (highest - s[k]) * std::abs(highest - s[k]) / curvature(k) - falling(k);
      });
      // The chosen pair's gap is a lower bound on the widest, and mostly spares looking for that.
      if (!(highest - s[j] > tolerance) || step >= max_steps) {
        const double lowest =
            s[greatest(values, size, [=](Index k) { return -s[k] - falling(k); })];
        const double gap = highest - lowest;
        if (!(gap > tolerance) || step >= max_steps) {
          // The bias is the mean slope inside the bounds, or else the middle of what is optimal.
          double total = 0, count = 0;
          for (Index k = 0; k < size; ++k) {
            if (low[k] < u[k] && u[k] < high[k]) total += s[k], ++count;
          }
          u[size] = count > 0 ? total / count : (highest + lowest) / 2;
          return Convergence{gap <= tolerance, step, gap};
        }
      }
      const double headroom = high[i] - u[i], stock = u[j] - low[j];
      const double amount = std::min({(highest - s[j]) / curvature(j), headroom, stock});
      u[i] = amount == headroom ? high[i] : u[i] + amount;
      u[j] = amount == stock ? low[j] : u[j] - amount;
      const double* other = kernel.row(j).data();
#pragma omp simd
      for (Index k = 0; k < size; ++k) s[k] -= amount * (rounded(row[k]) - rounded(other[k]));
      if (step % 256 == 0) context.checkpoint();
    }
  });
}

}  // namespace ambilearn
