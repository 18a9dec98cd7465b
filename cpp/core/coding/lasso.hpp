// An exact active-set solver for min |target - sum_j w_j atom_j|^2 / 2 + sparsity |w|_1.
//
// It never looks at the whole dictionary. The caller nominates a few atoms at a time, and the
// solver admits those whose correlation with the residual exceeds the sparsity.
#pragma once

#include "core/coding/admm.hpp"
#include "core/coding/inverse_factor.hpp"
#include "core/linalg/panels.hpp"

namespace ambilearn {

// Atoms of length at most 1, in zero-padded rows.
struct Dictionary {
  const double* atoms;
  Index size, depth, stride;
  const double* gram;  // all inner products, or null to compute them as needed

  const double* atom(Index index) const { return atoms + index * stride; }
};

class Lasso {
 public:
  static constexpr Index kNominees = 32;

  // Working memory, which all the solvers of one thread can share.
  struct Scratch {
    Buffer<double> cross, among;  // inner products with the nominees: of active atoms, of nominees
    Buffer<double> products, direction;
    Buffer<double> gathered;  // the two operands of those products, when there is no Gram matrix
    Panels<double> packed;

    double square(Index slot) const { return among[slot * (kNominees + 1)]; }
  };

  // Starts from the empty code. Violations below `slack` are ignored.
  void reset(const Dictionary& dictionary, const double* target, double sparsity, double slack);
  // Restarts from a guess, likeliest atoms first, and moves to the optimum among its atoms.
  void start_from(Code<double> guess, Scratch& scratch);
  // Brings in the violators among at most kNominees atoms. False if there was none.
  bool admit(const std::int32_t* nominees, Index count, Scratch& scratch);
  // The same for any number of atoms, a batch at a time.
  bool admit_all(const std::vector<std::int32_t>& nominees, Scratch& scratch);
  // Corrects rounding that has built up in the active weights. False if there was none to speak of.
  bool refine(Scratch& scratch);

  const Code<double>& code() const { return code_; }
  const double* residual() const { return residual_.data(); }
  // The largest miss of the optimality conditions seen since the weights last moved.
  double violation() const { return violation_; }
  // The miss that made them move.
  double last_violation() const { return last_violation_; }

 private:
  Index size() const { return factor_.size(); }
  void update_residual();
  void correlate(const std::int32_t* atoms, Index count, double* out) const;
  void load_nominees(const std::int32_t* nominees, Index count, Scratch& scratch) const;
  double project(Index slot, Scratch& scratch) const;
  bool enter(std::int32_t atom, Index slot, double* correlations, Scratch& scratch);
  double measure_errors(Scratch& scratch) const;
  void remove_errors(Scratch& scratch);
  std::pair<Index, double> advance(const double* direction, double sign, double limit);
  void append(std::int32_t atom, Index slot, double weight, double sign, double pivot,
              Scratch& scratch);
  double remove(Index position, Scratch& scratch);

  Dictionary dictionary_{};
  const double* target_ = nullptr;
  double sparsity_ = 0, slack_ = 0, violation_ = 0, last_violation_ = 0;
  Index refinements_ = 0;
  Code<double> code_;
  std::vector<double> signs_;
  Buffer<double> residual_;
  InverseFactor factor_;
};

}  // namespace ambilearn
