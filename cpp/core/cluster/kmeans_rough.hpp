// A single-precision copy of the rows, for the k-means++ start.
//
// The start measures all rows against a few candidates, again and again, so here it is the rows
// that are packed. DistanceEngine packs on one thread, which would be a tenth of a whole k-means.
#pragma once

#include <cmath>
#include <limits>

#include "core/linalg/panels.hpp"
#include "core/runtime/parallel.hpp"

namespace ambilearn::clustering {

// Candidates for each centre of the start: as many as one pass of the register product serves.
constexpr Index kTrials = kRowGroup;
constexpr Index kBlockRows = 256;

struct Block {
  Index first, end;
  Index number() const { return first / kBlockRows; }
};

// Blocks have a fixed size, so that sums over them do not depend on the number of threads.
template <class Body>
void for_blocks(Context& context, Index rows, Body body) {
  context.parallel_for(block_count(rows, kBlockRows), [&](Index block, int) {
    body(Block{block * kBlockRows, std::min(rows, (block + 1) * kBlockRows)});
  });
}

class RoughRows {
 public:
  template <class T>
  RoughRows(Context& context, const Eigen::Ref<const Matrix<T>>& x)
      : blocks_(block_count(x.rows(), kBlockRows)),
        norms_(x.rows()),
        candidates_(kTrials, x.cols()),
        tolerance_(float(4 * x.cols() + 16) * std::numeric_limits<float>::epsilon()) {
    Matrix<double> sums(blocks_.size(), x.cols());
    Vector<double> largest(blocks_.size());
    for_blocks(context, x.rows(), [&](Block block) {
      const auto part = x.middleRows(block.first, block.end - block.first);
      sums.row(block.number()).setZero();
      for (const auto row : part.rowwise()) sums.row(block.number()) += row.template cast<double>();
      largest[block.number()] = part.cwiseAbs().maxCoeff();
    });
    mean_ = sums.colwise().sum().transpose() / static_cast<double>(x.rows());
    int exponent = 0;
    std::frexp(largest.maxCoeff(), &exponent);
    scale_ = std::ldexp(1.0, -std::max(exponent, -500));

    for_blocks(context, x.rows(), [&](Block block) {
      Panels<float>& panels = blocks_[block.number()];
      panels.reset(x.cols(), block.end - block.first);
      Buffer<float> centred(x.cols());
      for (Index row = block.first; row < block.end; ++row) {
        norms_[row] = center(x.row(row).data(), centred.data());
        panels.set_column(row - block.first, centred.data());
      }
    });
  }

  // A power of two that brings every entry within 1, so that single precision cannot overflow.
  double scale() const { return scale_; }

  void propose(MatrixIn<double> candidates) {
    for (Index trial = 0; trial < kTrials; ++trial) {
      candidate_norms_[trial] = center(candidates.row(trial).data(), &candidates_(trial, 0));
    }
  }

  // Writes scaled squared distances: a row of kBlockRows for each candidate.
  void estimate(Block block, float* out) const {
    multiply({candidates_.data(), kTrials, mean_.size()}, blocks_[block.number()], out, kBlockRows);
    vectorised([=, norms = &norms_[block.first], count = block.end - block.first](auto) {
      for (Index trial = 0; trial < kTrials; ++trial) {
        float *values = out + trial * kBlockRows, norm = candidate_norms_[trial];
#pragma omp simd
        for (Index i = 0; i < count; ++i) values[i] = norm + norms[i] - 2 * values[i];
      }
    });
  }

  // No estimate is off by more. The constant covers products too small for single precision.
  float error(Index row, Index trial) const {
    return tolerance_ * (norms_[row] + candidate_norms_[trial]) + 1e-30f;
  }

 private:
  // Writes the row, centred and scaled, and returns its squared length.
  template <class T>
  float center(const T* row, float* out) const {
    return vectorised([=, mean = mean_.data(), count = mean_.size(), scale = scale_](auto width) {
#pragma omp simd
      for (Index i = 0; i < count; ++i) out[i] = static_cast<float>((row[i] - mean[i]) * scale);
      return dot(width, out, out, count);
    });
  }

  std::vector<Panels<float>> blocks_;
  Vector<float> norms_;
  Matrix<float> candidates_;
  float candidate_norms_[kTrials] = {}, tolerance_;
  Vector<double> mean_;
  double scale_;
};

}  // namespace ambilearn::clustering
