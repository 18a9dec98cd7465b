#include "core/svm/bag_svm.hpp"

#include <cmath>
#include <utility>

#include "core/distance/bags.hpp"
#include "core/svm/lazy_scores.hpp"

namespace ambilearn {
namespace {

constexpr double kInfinity = std::numeric_limits<double>::infinity();
constexpr double kFlat = 1e-12;     // stands in for a curvature of zero
constexpr Index kStepsAVisit = 64;  // before a pool's working set is drawn afresh
constexpr Index kTaskPools = 128;

// A variable in a working set, and its slope.
struct Member {
  DualVariable* variable;
  double slope;

  bool can_rise() const { return variable->value < variable->upper; }
  bool can_fall() const { return variable->value > variable->lower; }
};

// The steepest slope among variables that can rise, and the least among those that can fall.
struct Extremes {
  Member riser{nullptr, -kInfinity}, faller{nullptr, kInfinity};

  void include(const Member& member) {
    if ((member.slope > riser.slope) & member.can_rise()) riser = member;
    if ((member.slope < faller.slope) & member.can_fall()) faller = member;
  }
  double gap() const { return riser.slope - faller.slope; }
};

// Solves for labels [first, last), which are either all of them or not coupled.
class Solver {
 public:
  Solver(Context& context, BagKernel& kernel, const DualProblem& problem, MatrixOut<double>& scores,
         Index first, Index last, int thread)
      : context_(context),
        kernel_(kernel),
        problem_(problem),
        scores_(context, kernel, scores, problem.coupling, thread),
        first_(first),
        last_(last),
        thread_(thread) {}

  // Each sweep works only on pools that are nearly as far from optimal as the worst one.
  Convergence run(double tolerance, Index max_steps, VectorOut<double>& levels) {
    for (double threshold = kInfinity;;) {
      const Index before = steps_;
      double worst = 0;
      for (Index label = first_; label < last_; ++label) {
        worst = std::max(worst, sweep(label, threshold));
      }
      const bool converged = worst <= tolerance && steps_ == before;
      if (converged || steps_ >= max_steps * (last_ - first_)) {
        for (Index label = first_; label < last_; ++label) {
          for_each_pool(label, [&](Index pool) { levels[pool] = level(pool); });
        }
        return {converged, steps_, worst};
      }
      threshold = std::max(tolerance, std::min(threshold, worst / 2));
    }
  }

 private:
  template <class Read>
  void for_each_pool(Index label, Read read) {
    scores_.turn_to(label);
    const Index first = problem_.label_offsets[label], last = problem_.label_offsets[label + 1];
    context_.parallel_for(block_count(last - first, kTaskPools), [&](Index task, int) {
      const Index start = first + task * kTaskPools;
      for (Index pool = start; pool < std::min(last, start + kTaskPools); ++pool) read(pool);
    });
  }

  // Visits the label's pools whose gap exceeds `threshold`, and returns the largest gap.
  double sweep(Index label, double threshold) {
    const Index first = problem_.label_offsets[label];
    gaps_.resize(problem_.label_offsets[label + 1] - first);
    for_each_pool(label, [&](Index pool) {
      const auto [highest, lowest] = survey(pool);
      gaps_[pool - first] = highest - lowest;
    });
    double worst = 0;
    for (std::size_t place = 0; place < gaps_.size(); ++place) {
      worst = std::max(worst, gaps_[place]);
      if (gaps_[place] > threshold) visit(first + place, threshold);
    }
    scores_.settle();
    return worst;
  }

  DualVariable* begin(Index pool) const { return problem_.variables + problem_.pool_offsets[pool]; }

  double slope(const DualVariable& v) const {
    return v.gain - v.factors[0] * scores_.settled(v.objects[0]) -
           v.factors[1] * scores_.settled(v.objects[1]);
  }

  // The slopes of a pool's `Extremes`, without branches: in a small pool none could be predicted.
  std::pair<double, double> survey(Index pool) const {
    constexpr double kPenalty[] = {kInfinity, 0};
    double highest = -kInfinity, lowest = kInfinity;
    for (auto* v = begin(pool); v != begin(pool + 1); ++v) {
      const double s = slope(*v);
      highest = std::max(highest, s - kPenalty[v->value < v->upper]);
      lowest = std::min(lowest, s + kPenalty[v->value > v->lower]);
    }
    return {highest, lowest};
  }

  // The mean slope of the variables inside their bounds, or else the middle of what is optimal.
  double level(Index pool) const {
    double total = 0, count = 0;
    for (auto* v = begin(pool); v != begin(pool + 1); ++v) {
      if (v->lower < v->value && v->value < v->upper) total += slope(*v), ++count;
    }
    if (count > 0) return total / count;
    const auto [highest, lowest] = survey(pool);
    if (!std::isfinite(highest)) return std::isfinite(lowest) ? lowest : 0;
    return std::isfinite(lowest) ? (highest + lowest) / 2 : highest;
  }

  // Takes steps in a pool while its gap exceeds `threshold`.
  void visit(Index pool, double threshold) {
    working_.clear();
    for (auto* v = begin(pool); v != begin(pool + 1); ++v) working_.push_back({v, slope(*v)});
    Extremes now;
    for (const Member& member : working_) now.include(member);
    for (Index first = 0; first < scores_.owed(); first += 4) now = follow(scores_.owed(first));
    // The working set keeps the variables that are part of some violating pair.
    const auto content = [&](const Member& m) {
      return !((m.can_rise() && m.slope > now.faller.slope) ||
               (m.can_fall() && m.slope < now.riser.slope));
    };
    working_.erase(std::remove_if(working_.begin(), working_.end(), content), working_.end());
    for (Index turn = 0; turn < kStepsAVisit && now.gap() > threshold; ++turn) {
      now = follow(step(now.riser, partner(now)));
    }
    context_.checkpoint();
  }

  // Brings the working set's slopes up to date with a change of the label's function.
  Extremes follow(const Change change) {
    Extremes extremes;
    const double own_share = 1 - problem_.coupling;
    for (Member& member : working_) {
      const DualVariable& v = *member.variable;
      double rise = v.factors[0] * change(v.objects[0]);
      if (v.factors[1] != 0) rise += v.factors[1] * change(v.objects[1]);
      member.slope -= own_share * rise;
      extremes.include(member);
    }
    return extremes;
  }

  // The variable whose fall gains most, with the curvature judged from first objects alone.
  Member partner(const Extremes& now) {
    const DualVariable& riser = *now.riser.variable;
    const float* row = kernel_.row(context_, riser.objects[0], thread_);
    const double a = riser.factors[0], own = a * a * kernel_.diagonal(riser.objects[0]);
    Member best = now.faller;
    double best_square = 0, best_curvature = 1;
    for (const Member& member : working_) {
      const DualVariable& v = *member.variable;
      const double gap = now.riser.slope - member.slope, b = v.factors[0];
      const double curvature = std::max(
          kFlat, own + b * (b * kernel_.diagonal(v.objects[0]) - 2 * a * row[v.objects[0]]));
      const bool better = gap * std::abs(gap) * best_curvature > best_square * curvature;
      if (better & member.can_fall()) {
        best = member;
        best_square = gap * gap;
        best_curvature = curvature;
      }
    }
    return best;
  }

  // Moves as much as is best from one variable to the other.
  Change step(const Member& up, const Member& down) {
    ++steps_;
    scores_.make_room();
    DualVariable &riser = *up.variable, &faller = *down.variable;
    const Index objects[4] = {riser.objects[0], riser.objects[1], faller.objects[0],
                              faller.objects[1]};
    Change change{{riser.factors[0], riser.factors[1], -faller.factors[0], -faller.factors[1]}, {}};
    auto& [factors, rows] = change;
    for (int i = 0; i < 4; ++i) {
      for (int j = 0; j < i; ++j) {
        if (objects[j] == objects[i]) factors[j] += std::exchange(factors[i], 0);
      }
    }
    double curvature = 0;
    for (int i = 0; i < 4; ++i) {
      rows[i] = i > 0 && factors[i] == 0 ? rows[0] : kernel_.row(context_, objects[i], thread_);
      for (int j = 0; j < 4; ++j) curvature += factors[i] * factors[j] * rows[i][objects[j]];
    }
    curvature = std::max(kFlat, (1 - problem_.coupling) * curvature);

    const double headroom = riser.upper - riser.value, stock = faller.value - faller.lower;
    const double amount = std::min({(up.slope - down.slope) / curvature, headroom, stock});
    riser.value = amount == headroom ? riser.upper : riser.value + amount;
    faller.value = amount == stock ? faller.lower : faller.value - amount;
    for (int i = 0; i < 4; ++i) scores_.owe(objects[i], factors[i] *= amount);
    return change;
  }

  Context& context_;
  BagKernel& kernel_;
  const DualProblem& problem_;
  LazyScores scores_;
  Index first_, last_;
  int thread_;
  Index steps_ = 0;
  std::vector<double> gaps_;
  std::vector<Member> working_;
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
    Convergence outcome;
    context.with_threads([&] {
      outcome =
          Solver(context, kernel, problem, scores, 0, labels, 0).run(tolerance, max_steps, levels);
    });
    return outcome;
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
