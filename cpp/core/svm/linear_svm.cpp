// Mehrotra's interior-point method. With A the rows y_i [x_i, 1], the conditions of optimality are
//
//   (w, 0) = A' alpha,   A (w, b) + loss - 1 = excess,   alpha + room = cost,
//   alpha * excess = 0,  room * loss = 0,   and those four vectors are at least 0.
//
// A step solves one system of the order of w, and a dozen or two suffice however the features are
// scaled or correlated. Distances to cluster centres are very correlated, which stalls the usual
// coordinate methods.
#include "core/svm/linear_svm.hpp"

#include <algorithm>
#include <cmath>

#include "core/linalg/blas.hpp"
#include "core/runtime/simd.hpp"

namespace ambilearn {
namespace {

using Values = Eigen::ArrayXd;

// Rows that go into the Gram matrix at once, while they are in cache.
constexpr Index kChunk = 128;
constexpr double kTowardsBoundary = 0.995;

struct Point {
  Vector<double> model;
  Values alpha, excess, room, loss;

  void add(double length, const Point& step) {
    model += length * step.model;
    alpha += length * step.alpha;
    excess += length * step.excess;
    room += length * step.room;
    loss += length * step.loss;
  }
  // How far `step` can be followed before one of the four vectors turns negative.
  double reach(const Point& step) const {
    const auto rate = (step.alpha / alpha).min(step.excess / excess).min(step.room / room);
    return 1 / std::max(-rate.min(step.loss / loss).minCoeff(), 1e-9);
  }
  double gap_after(double length, const Point& step) const {
    return ((alpha + length * step.alpha) * (excess + length * step.excess) +
            (room + length * step.room) * (loss + length * step.loss))
        .sum();
  }
};

class Machine {
 public:
  Machine(Context& context, MatrixIn<double> x, const double* signs, double cost)
      : context_(context), x_(x), width_(x.cols()), cost_(cost) {
    for (std::int32_t row = 0; row < x.rows(); ++row) {
      if (signs[row] != 0) rows_.push_back(row);
    }
    signs_ = Eigen::Map<const Values>(signs, x.rows())(rows_).sign();
    require((signs_ > 0).any() && (signs_ < 0).any(), "A machine needs rows of both classes.");
  }

  Convergence solve(double tolerance, Index max_steps, double* out) {
    const Index count = signs_.size();
    // The multipliers start balanced between the classes, as they must end.
    const double positives = (signs_ > 0).count(), negatives = count - positives;
    const double mass = cost_ / 2 * std::min(positives, negatives);
    const Values alpha = (signs_ > 0)
                             .select(Values::Constant(count, mass / positives),
                                     Values::Constant(count, mass / negatives));
    at_ = {Vector<double>::Zero(width_ + 1), alpha, Values::Ones(count), cost_ - alpha,
           Values::Constant(count, 2)};
    // The start meets every linear condition but the first, whose residual each step shrinks.
    double infeasible = 1;
    Convergence status;
    for (;; ++status.iterations) {
      const double gap = (at_.alpha * at_.excess + at_.room * at_.loss).sum();
      const double objective = at_.model.head(width_).squaredNorm() / 2 + cost_ * at_.loss.sum();
      status.residual = std::max(gap / objective, infeasible);
      status.converged = status.residual <= tolerance;
      if (status.converged || status.iterations == max_steps || !factorise()) break;

      const Point plain = direction(-at_.alpha * at_.excess, -at_.room * at_.loss);
      const double ratio = at_.gap_after(std::min(1.0, at_.reach(plain)), plain) / gap;
      const double target = ratio * ratio * ratio * gap / (2 * count);
      const Point step = direction(target - at_.alpha * at_.excess - plain.alpha * plain.excess,
                                   target - at_.room * at_.loss - plain.room * plain.loss);
      if (!step.model.allFinite()) break;
      const double length = std::min(1.0, kTowardsBoundary * at_.reach(step));
      at_.add(length, step);
      infeasible *= 1 - length;
    }
    std::copy(at_.model.begin(), at_.model.end(), out);
    return status;
  }

 private:
  const double* row(Index i) const { return x_.row(rows_[i]).data(); }

  // The Cholesky factor of diag(1, ..., 1, 0) + A' diag(weights) A.
  bool factorise() {
    weights_ = (at_.excess / at_.alpha + at_.loss / at_.room).inverse();
    const Index order = width_ + 1;
    Matrix<double> system = Matrix<double>::Zero(order, order), chunk(kChunk, order);
    for (Index first = 0; first < weights_.size(); first += kChunk) {
      const Index count = std::min(kChunk, weights_.size() - first);
      vectorised([&, width = width_](auto) {
        for (Index i = 0; i < count; ++i) {
          const double root = std::sqrt(weights_[first + i]), *source = row(first + i);
          double* target = &chunk(i, 0);
#pragma omp simd
          for (Index j = 0; j < width; ++j) target[j] = root * source[j];
          target[width] = root;
        }
      });
      blas::gram(1, chunk.topRows(count), blas::Use::kTransposed, 1, system);
      context_.checkpoint();
    }
    system.diagonal().head(width_).array() += 1;
    // With features on a huge scale, rounding can outweigh the identity.
    for (double damping = 1e-15; damping < 1e-6; damping *= 100) {
      factor_ = system;
      factor_.diagonal() *= 1 + damping;
      if (blas::cholesky(factor_)) return true;
    }
    return false;
  }

  // Newton's step towards the given changes in alpha * excess and room * loss.
  Point direction(const Values& first_change, const Values& second_change) const {
    const Values pull = weights_ * (first_change / at_.alpha - second_change / at_.room);
    Point step;
    step.model = combine(at_.alpha + pull);
    step.model.head(width_) -= at_.model.head(width_);
    factor_.triangularView<Eigen::Lower>().solveInPlace(step.model);
    factor_.transpose().triangularView<Eigen::Upper>().solveInPlace(step.model);
    const Values moved = margins(step.model);
    step.alpha = pull - weights_ * moved;
    step.room = -step.alpha;
    step.loss = (second_change - at_.loss * step.room) / at_.room;
    step.excess = (first_change - at_.excess * step.alpha) / at_.alpha;
    return step;
  }

  // A' factors
  Vector<double> combine(const Values& factors) const {
    const Values signed_factors = factors * signs_;
    Vector<double> total = Vector<double>::Zero(width_ + 1);
    vectorised([&](auto) {
      add_rows(1.0, signed_factors.data(), rows_.data(), factors.size(), x_.data(), width_,
               total.data());
    });
    total[width_] = signed_factors.sum();
    return total;
  }

  // A model
  Values margins(const Vector<double>& model) const {
    Values out(signs_.size());
    vectorised([&](auto width) {
      for (Index i = 0; i < out.size(); ++i) out[i] = dot(width, row(i), model.data(), width_);
    });
    return signs_ * (out + model[width_]);
  }

  Context& context_;
  MatrixIn<double> x_;
  Index width_;
  double cost_;
  std::vector<std::int32_t> rows_;
  Values signs_, weights_;
  Matrix<double> factor_;
  Point at_;
};

}  // namespace

Convergence linear_svms(Context& context, MatrixIn<double> x, MatrixIn<double> signs, double cost,
                        VectorIn<double> tolerances, Index max_steps, MatrixOut<double> models) {
  const Index count = signs.rows();
  require(count > 0 && signs.cols() == x.rows() && tolerances.size() == count &&
              models.rows() == count && models.cols() == x.cols() + 1,
          "The signs, tolerances and models do not fit the rows.");
  require(x.rows() <= INT32_MAX && (x.rows() < 2 || x.outerStride() == x.cols()),
          "The rows must be contiguous, and fewer than 2^31.");
  std::vector<Convergence> statuses(count);
  context.parallel_for(count, [&](Index task, int) {
    Machine machine(context, x, signs.row(task).data(), cost);
    statuses[task] = machine.solve(tolerances[task], max_steps, models.row(task).data());
    context.advance(1.0 / static_cast<double>(count));
  });
  return *std::max_element(statuses.begin(), statuses.end(), [](const auto& a, const auto& b) {
    return a.converged != b.converged ? a.converged : a.residual < b.residual;
  });
}

}  // namespace ambilearn
