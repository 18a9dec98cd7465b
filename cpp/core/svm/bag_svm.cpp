#include "core/svm/bag_svm.hpp"

#include <cmath>
#include <utility>

#include "core/distance/bags.hpp"

namespace ambilearn {
namespace {

constexpr double kInfinity = std::numeric_limits<double>::infinity();
constexpr double kFlat = 1e-12;     // stands in for a curvature of zero
constexpr Index kStepsAVisit = 64;  // before a pool's working set is drawn afresh

// The steepest slope among variables that can rise, and the least among those that can fall.
struct Extremes {
  double highest = -kInfinity, lowest = kInfinity;
  DualVariable* riser = nullptr;

  void include(DualVariable& variable, double slope) {
    if (slope > highest && variable.value < variable.upper) {
      highest = slope;
      riser = &variable;
    }
    if (slope < lowest && variable.value > variable.lower) lowest = slope;
  }
  double gap() const { return highest - lowest; }
};

// Solves for labels [first, last), which are either all of them or not coupled.
class Solver {
 public:
  Solver(Context& context, BagKernel& kernel, const DualProblem& problem, MatrixOut<double>& scores,
         Index first, Index last, int thread)
      : context_(context),
        kernel_(kernel),
        problem_(problem),
        scores_(scores),
        first_(first),
        last_(last),
        thread_(thread) {
    if (problem.coupling != 0) shared_ = problem.coupling * scores.colwise().sum();
  }

  // Each sweep works only on pools that are nearly as far from optimal as the worst one.
  Convergence run(double tolerance, Index max_steps, VectorOut<double>& levels) {
    for (double threshold = kInfinity;;) {
      const Index before = steps_;
      double worst = 0;
      for_each_pool([&](Index pool) { worst = std::max(worst, visit(pool, threshold)); });
      const bool converged = worst <= tolerance && steps_ == before;
      if (converged || steps_ >= max_steps * (last_ - first_)) {
        for_each_pool([&](Index pool) { levels[pool] = level(pool); });
        return {converged, steps_, worst};
      }
      threshold = std::max(tolerance, std::min(threshold, worst / 2));
      context_.checkpoint();
    }
  }

 private:
  template <class Visit>
  void for_each_pool(Visit visit) {
    for (Index label = first_; label < last_; ++label) {
      own_ = scores_.row(label).data();
      for (Index p = problem_.label_offsets[label]; p < problem_.label_offsets[label + 1]; ++p) {
        visit(p);
      }
    }
  }

  DualVariable* begin(Index pool) const { return problem_.variables + problem_.pool_offsets[pool]; }

  double slope(const DualVariable& v) const {
    const auto score = [&](Index o) { return shared_.size() ? own_[o] - shared_[o] : own_[o]; };
    return v.gain - v.factors[0] * score(v.objects[0]) - v.factors[1] * score(v.objects[1]);
  }

  Extremes survey(Index pool) const {
    Extremes extremes;
    for (auto* v = begin(pool); v != begin(pool + 1); ++v) extremes.include(*v, slope(*v));
    return extremes;
  }

  // The mean slope of the variables inside their bounds, or else the middle of what is optimal.
  double level(Index pool) const {
    double total = 0, count = 0;
    for (auto* v = begin(pool); v != begin(pool + 1); ++v) {
      if (v->lower < v->value && v->value < v->upper) total += slope(*v), ++count;
    }
    if (count > 0) return total / count;
    const Extremes ends = survey(pool);
    if (!ends.riser) return std::isfinite(ends.lowest) ? ends.lowest : 0;
    return std::isfinite(ends.lowest) ? (ends.highest + ends.lowest) / 2 : ends.highest;
  }

  // Takes steps in a pool while its gap exceeds `threshold`, and returns the gap that it found.
  double visit(Index pool, double threshold) {
    const Extremes found = survey(pool);
    if (!(found.gap() > threshold)) return found.gap();
    // The working set: variables that are part of some violating pair.
    working_.clear();
    for (auto* v = begin(pool); v != begin(pool + 1); ++v) {
      const double s = slope(*v);
      if ((v->value < v->upper && s > found.lowest) || (v->value > v->lower && s < found.highest)) {
        working_.push_back(v);
      }
    }
    slopes_.resize(working_.size());
    for (Index turn = 0; turn < kStepsAVisit; ++turn) {
      Extremes now;
      for (std::size_t i = 0; i < working_.size(); ++i) {
        now.include(*working_[i], slopes_[i] = slope(*working_[i]));
      }
      if (!(now.gap() > threshold)) break;
      step(*now.riser, partner(*now.riser, now.highest));
    }
    context_.checkpoint();
    return found.gap();
  }

  // The variable whose fall gains most, with the curvature judged from first objects alone.
  DualVariable& partner(const DualVariable& riser, double highest) {
    const float* row = kernel_.row(context_, riser.objects[0], thread_);
    const double a = riser.factors[0], own = a * a * kernel_.diagonal(riser.objects[0]);
    DualVariable* best = nullptr;
    double best_square = -1, best_curvature = 1;
    for (std::size_t i = 0; i < working_.size(); ++i) {
      DualVariable& v = *working_[i];
      const double gap = highest - slopes_[i], b = v.factors[0];
      if (!(gap > 0 && v.value > v.lower)) continue;
      const double curvature = std::max(
          kFlat, own + b * (b * kernel_.diagonal(v.objects[0]) - 2 * a * row[v.objects[0]]));
      if (!best || gap * gap * best_curvature > best_square * curvature) {
        best = &v;
        best_square = gap * gap;
        best_curvature = curvature;
      }
    }
    return *best;
  }

  // Moves as much as is best from one variable to the other.
  void step(DualVariable& riser, DualVariable& faller) {
    ++steps_;
    Index objects[4] = {riser.objects[0], riser.objects[1], faller.objects[0], faller.objects[1]};
    double factors[4] = {riser.factors[0], riser.factors[1], -faller.factors[0],
                         -faller.factors[1]};
    for (int i = 0; i < 4; ++i) {
      for (int j = 0; j < i; ++j) {
        if (objects[j] == objects[i]) factors[j] += std::exchange(factors[i], 0);
      }
    }
    // An unused term borrows the first row, so that one loop serves every case.
    const float* rows[4];
    double curvature = 0;
    for (int i = 0; i < 4; ++i) {
      rows[i] = i > 0 && factors[i] == 0 ? rows[0] : kernel_.row(context_, objects[i], thread_);
      for (int j = 0; j < 4; ++j) curvature += factors[i] * factors[j] * rows[i][objects[j]];
    }
    curvature = std::max(kFlat, (1 - problem_.coupling) * curvature);

    const double headroom = riser.upper - riser.value, stock = faller.value - faller.lower;
    const double amount = std::min({(slope(riser) - slope(faller)) / curvature, headroom, stock});
    riser.value = amount == headroom ? riser.upper : riser.value + amount;
    faller.value = amount == stock ? faller.lower : faller.value - amount;

    vectorised([&, own = own_, shared = shared_.data(), size = kernel_.size()](auto) {
      const double a = amount * factors[0], b = amount * factors[1], c = amount * factors[2],
                   d = amount * factors[3], coupling = problem_.coupling;
      const float *p = rows[0], *q = rows[1], *r = rows[2], *s = rows[3];
      const auto change = [=](Index o) { return a * p[o] + b * q[o] + c * r[o] + d * s[o]; };
      if (coupling == 0) {
#pragma omp simd
        for (Index o = 0; o < size; ++o) own[o] += change(o);
      } else {
#pragma omp simd
        for (Index o = 0; o < size; ++o) {
          const double rise = change(o);
          own[o] += rise;
          shared[o] += coupling * rise;
        }
      }
    });
  }

  Context& context_;
  BagKernel& kernel_;
  const DualProblem& problem_;
  MatrixOut<double>& scores_;
  Index first_, last_;
  int thread_;
  Index steps_ = 0;
  double* own_ = nullptr;  // the scores of the label in hand
  Vector<double> shared_;  // coupling times the sum of all labels' scores
  std::vector<DualVariable*> working_;
  std::vector<double> slopes_;
};

}  // namespace

Convergence solve_dual(Context& context, BagKernel& kernel, const DualProblem& problem,
                       double tolerance, Index max_steps, MatrixOut<double> scores,
                       VectorOut<double> levels) {
  const Index labels = problem.label_offsets.size() - 1;
  require_bags(problem.pool_offsets, problem.count);
  require_bags(problem.label_offsets, problem.pool_offsets.size() - 1);
  require(scores.rows() == labels && scores.cols() == kernel.size() &&
              levels.size() == problem.pool_offsets.size() - 1 && tolerance >= 0,
          "The scores or levels have the wrong shape.");
  for (Index v = 0; v < problem.count; ++v) {
    for (const Index object : problem.variables[v].objects) {
      require(0 <= object && object < kernel.size(), "An object is out of range.");
    }
  }
  if (problem.coupling != 0) {
    return Solver(context, kernel, problem, scores, 0, labels, 0).run(tolerance, max_steps, levels);
  }

  require(kernel.threads() >= context.threads(), "The kernel needs a cache for each thread.");
  std::vector<Convergence> outcomes(labels);
  context.parallel_for(labels, [&](Index label, int thread) {
    outcomes[label] = Solver(context, kernel, problem, scores, label, label + 1, thread)
                          .run(tolerance, max_steps, levels);
    context.advance(1.0 / static_cast<double>(labels));
  });
  return worst_of(outcomes);
}

}  // namespace ambilearn
