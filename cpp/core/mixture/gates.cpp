#include "core/mixture/gates.hpp"

#include "core/linalg/blas.hpp"
#include "core/runtime/simd.hpp"

namespace ambilearn {
namespace {

using blas::Use;
using Table = Eigen::Array<double, Eigen::Dynamic, Eigen::Dynamic, Eigen::RowMajor>;
using PerGate = Eigen::Array<double, 1, Eigen::Dynamic>;

constexpr int kConjugateSteps = 6, kHalvings = 20;
constexpr Index kBlockRows = 128, kMostParts = 64;
// Keeps every row's evidence above zero, and products clear of slow subnormals.
constexpr double kLeastLog = -150;

// log(1 + exp(x)), in a form that vectorises.
AMBILEARN_INLINE inline double softplus(double x) {
  const double small = exp_nonpositive(-std::abs(x));
  // log(y) = 2 atanh((y - 1) / (y + 1)), for y = 1 + small or half of it, whichever is nearer 1.
  const bool halved = small > 0.41421356;
  const double z = (halved ? small - 1 : small) / (small + (halved ? 3 : 2));
  double series = 0;
#pragma GCC unroll 11
  for (int power = 21; power > 0; power -= 2) series = series * (z * z) + 2.0 / power;
  return (x > 0 ? x : 0) + (series * z + (halved ? 0.6931471805599453 : 0));
}

PerGate dots(const Table& a, const Table& b) {
  PerGate sums = PerGate::Zero(a.cols());
  for (Index row = 0; row < a.rows(); ++row) sums += a.row(row) * b.row(row);
  return sums;
}

// The passes over the rows. Gate k is offered a row's membership in components k and later, and
// should take that in k: a weighted logistic regression.
class Regressions {
 public:
  Regressions(Context& context, MatrixIn<double> rows, MatrixIn<double> memberships,
              MatrixOut<double>& logits)
      : context_(context),
        rows_(rows),
        taken_(memberships),
        logits_(logits),
        width_(rows.cols()),
        gates_(logits.cols()),
        offered_(rows.rows(), gates_),
        curvature_(rows.rows(), gates_),
        shift_(rows.rows(), gates_),
        // The parts' sums take at most a few times the memory of the logits.
        sums_(std::clamp<Index>(std::min(rows.rows() / kBlockRows, 2 * rows.rows() / width_), 1,
                                kMostParts)) {}

  // Returns minus the gradient, then the Hessian's diagonal, and then one row of losses.
  Table expand() {
    return sum_over_rows(2 * width_ + 1, [&](Index first, Index count, Matrix<double>& sum) {
      for (Index i = first; i < first + count; ++i) {
        double left = taken_(i, gates_);
        for (Index k = gates_ - 1; k >= 0; --k) offered_(i, k) = left += taken_(i, k);
        vectorised([gates = gates_, logits = &logits_(i, 0), offered = &offered_(i, 0),
                    taken = taken_.row(i).data(), errors = &shift_(i, 0),
                    curvature = &curvature_(i, 0), losses = &sum(2 * width_, 0)](auto) {
#pragma omp simd
          for (Index k = 0; k < gates; ++k) {
            const double soft = softplus(logits[k]), chance = exp_nonpositive(logits[k] - soft);
            losses[k] += offered[k] * soft - taken[k] * logits[k];
            errors[k] = taken[k] - offered[k] * chance;
            curvature[k] = offered[k] * chance * (1 - chance);
          }
        });
      }
      const Matrix<double> squares = rows_.middleRows(first, count).cwiseAbs2();
      add_pull(first, count, sum.topRows(width_));
      blas::multiply(1, squares, Use::kTransposed, curvature_.middleRows(first, count), Use::kPlain,
                     1, sum.middleRows(width_, width_));
    });
  }

  // Each gate's Hessian times its column of `directions`.
  Table bend(const Table& directions) {
    return sum_over_rows(width_, [&](Index first, Index count, Matrix<double>& sum) {
      set_shift(first, count, directions);
      shift_.middleRows(first, count).array() *= curvature_.middleRows(first, count).array();
      add_pull(first, count, sum);
    });
  }

  PerGate losses_after(const Table& step) {
    return sum_over_rows(1, [&](Index first, Index count, Matrix<double>& sum) {
      set_shift(first, count, step);
      for (Index i = first; i < first + count; ++i) {
        vectorised([gates = gates_, logits = &logits_(i, 0), offered = &offered_(i, 0),
                    taken = taken_.row(i).data(), shift = &shift_(i, 0),
                    losses = sum.data()](auto) {
#pragma omp simd
          for (Index k = 0; k < gates; ++k) {
            const double logit = logits[k] + shift[k];
            losses[k] += offered[k] * softplus(logit) - taken[k] * logit;
          }
        });
      }
    });
  }

  // Moves the logits by the step last tried, in the gates that are `accepted`.
  void settle(const Eigen::Array<bool, 1, Eigen::Dynamic>& accepted, MatrixOut<double>& shares) {
    sum_over_rows(0, [&](Index first, Index count, Matrix<double>&) {
      for (Index i = first; i < first + count; ++i) {
        logits_.row(i).array() += accepted.select(shift_.row(i).array(), 0);
        vectorised([gates = gates_, logits = &logits_(i, 0), logs = &shares(i, 0)](auto) {
#pragma omp simd
          for (Index k = 0; k < gates; ++k) logs[k] = softplus(logits[k]);
          double left = 0;
          for (Index k = 0; k < gates; ++k) logs[k] = logits[k] + (left -= logs[k]);
          logs[gates] = left;
#pragma omp simd
          for (Index k = 0; k <= gates; ++k) {
            logs[k] = exp_nonpositive(logs[k] < kLeastLog ? kLeastLog : logs[k]);
          }
        });
      }
    });
  }

 private:
  void set_shift(Index first, Index count, const Table& step) {
    blas::multiply(1, rows_.middleRows(first, count), Use::kPlain, step.matrix(), Use::kPlain, 0,
                   shift_.middleRows(first, count));
  }
  void add_pull(Index first, Index count, MatrixOut<double> sum) {
    blas::multiply(1, rows_.middleRows(first, count), Use::kTransposed,
                   shift_.middleRows(first, count), Use::kPlain, 1, sum);
  }

  // Calls add(first row, count, sum) for blocks that stay in cache. The cuts follow the shapes.
  Table sum_over_rows(Index height, const std::function<void(Index, Index, Matrix<double>&)>& add) {
    const auto parts = static_cast<Index>(sums_.size());
    context_.parallel_for(parts, [&](Index part, int) {
      sums_[part].setZero(height, gates_);
      const Index end = rows_.rows() * (part + 1) / parts;
      for (Index first = rows_.rows() * part / parts; first < end; first += 2 * kBlockRows) {
        add(first, std::min(2 * kBlockRows, end - first), sums_[part]);
        context_.checkpoint();
      }
    });
    Table total = Table::Zero(height, gates_);
    for (const Matrix<double>& sum : sums_) total += sum.array();
    return total;
  }

  Context& context_;
  MatrixIn<double> rows_, taken_;
  MatrixOut<double>& logits_;
  Index width_, gates_;
  Matrix<double> offered_, curvature_, shift_;  // rows x gates; the last is also scratch
  std::vector<Matrix<double>> sums_;
};

// Preconditioned conjugate gradients, one independent run for each gate.
Table newton_step(Regressions& regressions, const Table& precision, Table residual,
                  const Table& diagonal) {
  Table step = Table::Zero(residual.rows(), residual.cols()), search = step;
  PerGate previous = PerGate::Ones(residual.cols());
  for (int turn = 0; turn < kConjugateSteps; ++turn) {
    const Table scaled = residual / diagonal;
    const PerGate progress = dots(residual, scaled), momentum = progress / previous;
    search = scaled + search.rowwise() * momentum;
    previous = progress + 1e-200;
    const Table bend = regressions.bend(search) + precision * search;
    const PerGate length = progress / (dots(search, bend) + 1e-200);
    step += search.rowwise() * length;
    residual -= bend.rowwise() * length;
  }
  return step;
}

}  // namespace

void improve_gates(Context& context, MatrixIn<double> rows, VectorIn<double> precision,
                   MatrixIn<double> memberships, MatrixOut<double> weights,
                   MatrixOut<double> logits, MatrixOut<double> shares) {
  const Index count = rows.rows(), width = rows.cols(), gates = weights.cols();
  require(width > 0 && precision.size() == width && weights.rows() == width &&
              logits.rows() == count && logits.cols() == gates && memberships.rows() == count &&
              memberships.cols() == gates + 1 && shares.rows() == count &&
              shares.cols() == gates + 1,
          "The rows, weights, logits or shares have the wrong shape.");
  if (gates == 0) return void(shares.setOnes());

  Regressions regressions(context, rows, memberships, logits);
  const Table prior = precision.replicate(1, gates), start = weights;
  const auto penalty = [&](const Table& at) -> PerGate { return dots(prior * at, at) / 2; };
  context.with_threads([&] {
    const Table terms = regressions.expand();
    const PerGate before = terms.row(2 * width) + penalty(start);
    Table step = newton_step(regressions, prior, terms.topRows(width) - prior * start,
                             terms.middleRows(width, width) + prior);
    Eigen::Array<bool, 1, Eigen::Dynamic> accepted;
    for (int turn = 0; turn < kHalvings; ++turn) {
      const PerGate after = regressions.losses_after(step) + penalty(start + step);
      accepted = after <= before + 1e-9 * (1 + before.abs());
      if (accepted.all()) break;
      step.rowwise() *= (1 + accepted.cast<double>()) / 2;
    }
    for (Index gate = 0; gate < gates; ++gate) {
      if (accepted[gate]) weights.col(gate) += step.col(gate).matrix();
    }
    regressions.settle(accepted, shares);
  });
}

}  // namespace ambilearn
