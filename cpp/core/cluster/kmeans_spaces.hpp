// How k-means measures dense and sparse rows. Both spaces offer the same steps:
//
//   add_row     adds a multiple of a row to a dense vector
//   propose     takes the candidates for the next centre of the start
//   estimate    gives squared distances from a block of rows to those candidates
//   adopt       makes one candidate a centre, for the rows that are nearest to it
//   move_to     takes the centres of a new round, and how far each has moved
//   forget      drops what is known of a row that was put in another cluster
//   reassign    gives each row of a block its nearest centre
//   distance    gives the squared distance from a row to a centre
#pragma once

#include <cmath>

#include "core/cluster/kmeans_rough.hpp"
#include "core/distance/center_distances.hpp"

namespace ambilearn::clustering {

// Elkan's bounds: each row keeps a lower bound on its distance to every centre, and is measured
// only against the centres that could be nearer than its own. The start supplies the first bounds
// from single-precision tiles; whatever decides a label is measured directly, in T.
template <class T>
class DenseSpace {
 public:
  using Estimate = float;

  DenseSpace(Context& context, MatrixIn<T> x, Index clusters)
      : x_(x),
        rough_(context, x),
        scale_(rough_.scale()),
        stride_(round_up(clusters, kLanes)),
        lower_(x.rows(), stride_),
        upper_(x.rows()),
        moves_(stride_) {
    for_blocks(context, size(), [&](Block block) {
      lower_.middleRows(block.first, block.end - block.first).setConstant(kInfinity);
    });
  }

  Index size() const { return x_.rows(); }
  Index features() const { return x_.cols(); }
  // Estimates are this multiple of squared distances.
  double estimate_unit() const { return scale_ * scale_; }

  void add_row(Index row, double factor, double* target) const {
    vectorised([=, source = x_.row(row).data(), count = features()](auto) {
#pragma omp simd
      for (Index i = 0; i < count; ++i) target[i] += factor * source[i];
    });
  }

  void propose(MatrixIn<double> candidates) {
    centers_ = candidates.cast<T>();
    rough_.propose(candidates);
  }

  void estimate(Block block, float* out) const { rough_.estimate(block, out); }

  void adopt(Block block, Index trial, const float* estimates, Index center, double* nearest,
             Index* labels) {
    vectorised([&](auto width) {
      for (Index row = block.first; row < block.end; ++row) {
        const float least = std::max(estimates[row - block.first] - rough_.error(row, trial), 0.f);
        lower_(row, center) = std::sqrt(least) * kShrink;
        if (least > nearest[row] * estimate_unit()) continue;
        if (const double exact = measure(width, row, trial); exact < nearest[row]) {
          nearest[row] = exact;
          labels[row] = center;
          upper_[row] = bound(exact) * kGrow;
        }
      }
    });
  }

  void move_to(MatrixIn<double> centers, VectorIn<double> moves) {
    centers_ = centers.cast<T>();
    for (Index center = 0; center < centers.rows(); ++center) {
      // Rounding a centre to T moves it a little further.
      const double rounding = 2 * std::numeric_limits<T>::epsilon() * centers.row(center).norm();
      const double move = moves[center] > 0 ? moves[center] + rounding : 0;
      moves_[center] = static_cast<float>(move * scale_) * kGrow;
    }
  }

  void forget(Index row) { upper_[row] = std::numeric_limits<float>::max(); }

  void reassign(Block block, Index* labels) {
    vectorised([&](auto width) {
      for (Index row = block.first; row < block.end; ++row) reassign_row(width, row, labels[row]);
    });
  }

  double distance(Index row, Index center) const {
    return vectorised([&](auto width) { return measure(width, row, center); });
  }

 private:
  static constexpr int kLanes = 16;
  static constexpr float kInfinity = std::numeric_limits<float>::infinity();
  // Margins for the rounding of the bounds, which are single precision.
  static constexpr float kShrink = 1 - 1e-4f, kGrow = 1 + 1e-4f;

  float bound(double squared) const { return static_cast<float>(std::sqrt(squared) * scale_); }

  template <class Width>
  double measure(Width, Index row, Index center) const {
    using L = Lanes<T, Width>;
    const T *a = x_.row(row).data(), *b = centers_.row(center).data();
    const Index count = features();
    typename L::Type even{}, odd{};
    Index i = 0;
    for (; i + 2 * L::count <= count; i += 2 * L::count) {
      const auto first = L::load(a + i) - L::load(b + i);
      const auto second = L::load(a + i + L::count) - L::load(b + i + L::count);
      even += first * first;
      odd += second * second;
    }
    T total = L::sum(even + odd);
#pragma omp simd reduction(+ : total)
    for (Index rest = i; rest < count; ++rest) total += (a[rest] - b[rest]) * (a[rest] - b[rest]);
    if (std::is_same_v<T, double> || total > T(1e-30)) return total;
    // Squares this small underflow in single precision.
    return (x_.row(row) - centers_.row(center)).template cast<double>().squaredNorm();
  }

  template <class Width>
  AMBILEARN_INLINE void reassign_row(Width width, Index row, Index& label) {
    float* lower = lower_.row(row).data();
    const float* moves = moves_.data();
    float upper = upper_[row] + moves[label];
    const Index own = label;
    double nearest = -1;  // not measured yet
    for (Index first = 0; first < stride_; first += kLanes) {
      std::uint32_t hits = 0;
#pragma omp simd reduction(| : hits)
      for (int lane = 0; lane < kLanes; ++lane) {
        lower[first + lane] -= moves[first + lane];
        hits |= std::uint32_t{lower[first + lane] <= upper} << lane;
      }
      for (; hits != 0; hits &= hits - 1) {
        const Index center = first + __builtin_ctz(hits);
        if (center == own) continue;
        if (nearest < 0) {
          nearest = measure(width, row, own);
          upper = bound(nearest) * kGrow;
        }
        if (lower[center] > upper) continue;
        const double exact = measure(width, row, center);
        lower[center] = bound(exact) * kShrink;
        if (exact < nearest || (exact == nearest && center < label)) {
          nearest = exact;
          label = center;
          upper = bound(exact) * kGrow;
        }
      }
    }
    upper_[row] = upper;
  }

  MatrixIn<T> x_;
  RoughRows rough_;
  double scale_;
  Matrix<T> centers_;
  Index stride_;
  Matrix<float> lower_;
  Vector<float> upper_;
  Buffer<float> moves_;
};

// No bounds: one pass over a sparse row measures it against eight centres.
class SparseSpace {
 public:
  using Estimate = double;

  explicit SparseSpace(const SparseRows& x) : x_(x) {}

  Index size() const { return x_.count; }
  Index features() const { return x_.width; }
  double estimate_unit() const { return 1; }

  void add_row(Index row, double factor, double* target) const { x_.add_to(row, factor, target); }

  void propose(MatrixIn<double> candidates) {
    engine_ = SparseEngine(candidates);
    centers_ = candidates.rows();
  }

  void estimate(Block block, double* out) const {
    Buffer<double> squares(engine_.padded_size());
    for (Index row = block.first; row < block.end; ++row) {
      engine_.squared_distances(x_, row, squares.data());
      for (Index trial = 0; trial < kTrials; ++trial) {
        out[trial * kBlockRows + row - block.first] = squares[trial];
      }
    }
  }

  void adopt(Block block, Index, const double* estimates, Index center, double* nearest,
             Index* labels) const {
    for (Index row = block.first; row < block.end; ++row) {
      if (estimates[row - block.first] >= nearest[row]) continue;
      nearest[row] = estimates[row - block.first];
      labels[row] = center;
    }
  }

  void move_to(MatrixIn<double> centers, VectorIn<double>) { propose(centers); }
  void forget(Index) {}

  void reassign(Block block, Index* labels) const {
    Buffer<double> squares(engine_.padded_size());
    for (Index row = block.first; row < block.end; ++row) {
      engine_.squared_distances(x_, row, squares.data());
      labels[row] = std::min_element(squares.begin(), squares.begin() + centers_) - squares.begin();
    }
  }

  double distance(Index row, Index center) const {
    Buffer<double> squares(engine_.padded_size());
    engine_.squared_distances(x_, row, squares.data());
    return squares[center];
  }

 private:
  const SparseRows& x_;
  SparseEngine engine_;
  Index centers_ = 0;
};

}  // namespace ambilearn::clustering
