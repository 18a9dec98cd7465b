// An active-set method after More and Toraldo (1991), with one variable for each candidate entry.
// An iteration takes a projection step, which can free or fix many variables at once, then runs
// conjugate gradients on the free ones, holding each row's sum.
#include "core/simplex/simplex_qp.hpp"

#include <cmath>
#include <numeric>
#include <utility>

#include "core/simplex/projection.hpp"

namespace ambilearn {
namespace {

// One value for each candidate entry, row by row.
using Entries = Vector<double>;
using Flags = std::vector<char>;

double largest(const Entries& values) { return values.lpNorm<Eigen::Infinity>(); }

class Solver {
 public:
  Solver(Context& context, const Hessian& hessian, MatrixIn<bool> mask)
      : context_(context), hessian_(hessian), by_label_(mask.cols()), scratch_(context.threads()) {
    offsets_.push_back(0);
    for (Index row = 0; row < mask.rows(); ++row) {
      for (Index label = 0; label < mask.cols(); ++label) {
        if (!mask(row, label)) continue;
        by_label_[label].push_back({row, static_cast<Index>(labels_.size())});
        labels_.push_back(label);
      }
      offsets_.push_back(labels_.size());
      require(width(row) > 0, "A row has no candidate.");
      // A row with one candidate is a constant: its gradient is never needed.
      variable_.resize(labels_.size(), width(row) > 1);
    }
    std::stable_sort(by_label_.begin(), by_label_.end(),
                     [](const auto& a, const auto& b) { return a.size() > b.size(); });
  }

  Convergence solve(MatrixIn<double> linear, Index max_iterations, double tolerance,
                    double reduction, MatrixOut<double> solution) {
    const Entries linear_entries = gather(linear);
    set_step_sizes(largest(linear_entries));
    point_ = gather(solution);
    project(point_);
    gradient_ = multiply(point_, variable_) - linear_entries;
    level_gradient();

    Convergence status;
    for (double previous = INFINITY;; ++status.iterations) {
      Entries target = point_ - step_sizes_.cwiseProduct(gradient_);
      project(target);
      status.residual = largest(target - point_);
      if (status.iterations == 0) tolerance = std::max(tolerance, reduction * status.residual);
      status.converged = status.residual <= tolerance;
      if (status.converged || status.iterations == max_iterations) break;
      const bool same_face = ((target.array() > 0) == (point_.array() > 0)).all();
      step_towards(target);
      // A rough solution is reached sooner by these steps alone, as long as they gain this much.
      if (status.residual < std::exchange(previous, status.residual) / 2 && reduction > 0) continue;
      // While the face is still changing, solving it closely would be wasted.
      const double goal = std::max(0.3 * tolerance, (same_face ? 1e-4 : 0.05) * status.residual);
      // A descent that a bound cut short goes on along the smaller face. Freeing entries at once
      // instead would zigzag when H is nearly singular.
      for (int cuts = 0; cuts < 100 && !descend_on_face(goal);) ++cuts;
    }
    solution.setZero();
    for_each_entry([&](Index row, Index entry) { solution(row, labels_[entry]) = point_[entry]; });
    return status;
  }

 private:
  struct Place {
    Index row, entry;
  };

  Index rows() const { return offsets_.size() - 1; }
  Index size() const { return labels_.size(); }
  Index width(Index row) const { return offsets_[row + 1] - offsets_[row]; }

  template <class Visit>
  void for_each_entry(Visit visit) const {
    for (Index row = 0; row < rows(); ++row) {
      for (Index entry = offsets_[row]; entry < offsets_[row + 1]; ++entry) visit(row, entry);
    }
  }

  // A label's rows lie too far apart for the processor to foresee them.
  template <class Visit>
  void for_each_place(Index label, Visit visit) const {
    constexpr std::size_t kAhead = 6;
    const std::vector<Place>& places = by_label_[label];
    for (std::size_t i = 0; i < places.size(); ++i) {
      if (i + kAhead < places.size()) hessian_.prefetch(places[i + kAhead].row);
      visit(places[i].row, places[i].entry);
    }
  }

  Entries gather(MatrixIn<double> matrix) const {
    Entries values(size());
    for_each_entry([&](Index row, Index entry) { values[entry] = matrix(row, labels_[entry]); });
    return values;
  }

  void project(Entries& values) const {
    for (Index row = 0; row < rows(); ++row) {
      project_onto_simplex(&values[offsets_[row]], width(row));
    }
  }

  // 1 / H_ii, which is also the preconditioner. The floor keeps rows without curvature finite.
  void set_step_sizes(double linear_scale) {
    Vector<double> diagonal(rows());
    for (Index row = 0; row < rows(); ++row) diagonal[row] = hessian_.diagonal(row);
    hessian_scale_ = largest(diagonal);
    require_semidefinite(diagonal.minCoeff(), 1);
    const double floor = std::max(1e-5 * std::max(hessian_scale_, linear_scale), 1e-150);
    step_sizes_.resize(size());
    for_each_entry(
        [&](Index row, Index entry) { step_sizes_[entry] = 1 / std::max(diagonal[row], floor); });
  }

  void require_semidefinite(double curvature, double squared_length) const {
    require(curvature >= -1e-6 * hessian_scale_ * squared_length,
            "H is not positive semidefinite: the objective curves downwards in some direction.");
  }

  // H * values at the wanted entries, and zero elsewhere. Labels do not interact.
  Entries multiply(const Entries& values, const Flags& wanted) {
    Entries product(size());
    context_.parallel_for(by_label_.size(), [&](Index label, int thread) {
      if (by_label_[label].empty()) return;
      Buffer<double>& scratch = scratch_[thread];
      scratch.assign(rows(), 0.0);
      for_each_place(label, [&](Index row, Index entry) {
        if (values[entry] != 0) hessian_.spread(row, values[entry], scratch.data());
      });
      for_each_place(label, [&](Index row, Index entry) {
        product[entry] = wanted[entry] ? hessian_.collect(row, values[entry], scratch.data()) : 0;
      });
    });
    return product;
  }

  // A constant added to a row's gradient changes nothing, but would drown small slopes in rounding.
  void level_gradient() {
    for (Index row = 0; row < rows(); ++row) {
      auto slopes = gradient_.segment(offsets_[row], width(row));
      slopes.array() -= slopes.dot(point_.segment(offsets_[row], width(row)));
    }
  }

  // Moves to the lowest point between here and a feasible target; true if the target is lower than
  // here. With `whole`, moves all the way or not at all.
  bool step_towards(const Entries& target, bool whole = false) {
    const Entries step = target - point_;
    const Entries bend = multiply(step, variable_);
    const double fall = -gradient_.dot(step), curvature = step.dot(bend);
    require_semidefinite(curvature, step.squaredNorm());
    const bool lower = fall > curvature / 2;
    if (fall <= 0 || (whole && !lower)) return false;
    // Going the whole way lands exactly on the bounds, which is worth a slightly higher objective.
    if (whole || fall > 0.6 * curvature) {
      point_ = target;
      gradient_ += bend;
    } else {
      point_ += fall / curvature * step;
      gradient_ += fall / curvature * bend;
    }
    level_gradient();
    return lower;
  }

  // Zeroes the fixed entries and removes each row's mean over its free ones.
  void restrict_to_face(Entries& values, const Flags& free) const {
    for (Index row = 0; row < rows(); ++row) {
      double sum = 0, count = 0;
      for (Index entry = offsets_[row]; entry < offsets_[row + 1]; ++entry) {
        sum += values[entry] * free[entry];
        count += free[entry];
      }
      const double mean = sum / std::max(count, 1.0);
      for (Index entry = offsets_[row]; entry < offsets_[row + 1]; ++entry) {
        values[entry] = (values[entry] - mean) * free[entry];
      }
    }
  }

  // Conjugate gradients towards the minimum over the free entries, ignoring their bounds.
  Entries face_direction(const Flags& free, double goal) {
    Entries direction = Entries::Zero(size()), residual = -gradient_, search = direction;
    double previous = 1;
    for (Index step = 0; step < std::min<Index>(2 * size(), 1000); ++step) {
      restrict_to_face(residual, free);
      const Entries scaled = residual.cwiseProduct(step_sizes_);
      if (largest(scaled) <= goal) break;
      const double progress = residual.dot(scaled);
      search = scaled + progress / previous * search;
      previous = progress;
      const Entries bend = multiply(search, free);
      // A flat direction has no minimum, and any move longer than 1 leaves the simplex anyway.
      const double longest = 2 / largest(search), curvature = search.dot(bend);
      require_semidefinite(curvature, search.squaredNorm());
      const double length = curvature * longest > progress ? progress / curvature : longest;
      direction += length * search;
      residual -= length * bend;
      if (length == longest || largest(direction) > 2) break;
    }
    return direction;
  }

  // False if a bound cut the descent short.
  bool descend_on_face(double goal) {
    Flags free(size());
    for_each_entry(
        [&](Index, Index entry) { free[entry] = point_[entry] > 0 && point_[entry] < 1; });
    const Entries direction = face_direction(free, goal);
    if (largest(direction) == 0) return true;
    double feasible = 1;
    for (Index entry = 0; entry < size(); ++entry) {
      if (direction[entry] < 0) feasible = std::min(feasible, -point_[entry] / direction[entry]);
    }
    // Bend the path along the bounds, and shorten it until it descends. Up to the first bound it
    // must.
    for (double length = 1;; length = length < 1e-3 ? feasible : std::max(length / 4, feasible)) {
      // An entry that lands on its bound, up to rounding, must stay there.
      Entries target = point_ + length * direction;
      target = (target.array().abs() > 1e-14 * point_.array()).select(target, -1e3);
      project(target);
      if (step_towards(target, true)) return length == 1 && largest(direction) < 1;
      if (length <= feasible) return true;
    }
  }

  Context& context_;
  const Hessian& hessian_;
  std::vector<Index> offsets_, labels_;
  std::vector<std::vector<Place>> by_label_;
  std::vector<Buffer<double>> scratch_;
  Flags variable_;
  Entries point_, gradient_, step_sizes_;
  double hessian_scale_ = 0;
};

}  // namespace

Convergence simplex_qp(Context& context, const Hessian& hessian, MatrixIn<double> linear,
                       MatrixIn<bool> mask, Index max_iterations, double tolerance,
                       double reduction, MatrixOut<double> solution) {
  const Index rows = hessian.order(), labels = mask.cols();
  require(rows > 0 && mask.rows() == rows && linear.rows() == rows && solution.rows() == rows &&
              linear.cols() == labels && solution.cols() == labels,
          "H, C and the mask differ in shape.");
  Solver solver(context, hessian, mask);
  Convergence status;
  context.with_threads(
      [&] { status = solver.solve(linear, max_iterations, tolerance, reduction, solution); });
  return status;
}

}  // namespace ambilearn
