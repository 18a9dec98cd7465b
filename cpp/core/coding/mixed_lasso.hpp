// An exact lasso solver that does most of its work in single precision.
//
// A `Lasso<float>` finds the atoms and their signs. Iterative refinement with its factor then
// gives weights in double precision, and the optimality conditions are checked for those. Where
// they fail, a `Lasso<double>` takes over. So single precision decides the speed, never the result.
#pragma once

#include "core/coding/lasso.hpp"

namespace ambilearn {

class MixedLasso {
 public:
  // Working memory, which all the solvers of one thread can share.
  struct Scratch {
    Lasso<float>::Scratch rough;
    Lasso<double>::Scratch exact;
    Buffer<double> correlations;
    Buffer<float> errors, step;
  };

  // Starts from the empty code for atom `target`. `rounded` holds the same atoms as `dictionary`.
  void reset(const Dictionary<double>& dictionary, const Dictionary<float>& rounded, Index target,
             double sparsity, double tolerance);
  // Straight after `reset`: starts from a guess instead.
  void start_from(const Code<float>& guess, Scratch& scratch);
  // Gives up single precision.
  void use_double(Scratch& scratch);
  // Brings in the worst violators among the nominees. False if there was none.
  bool admit(const std::vector<std::int32_t>& nominees, Scratch& scratch);
  // Makes the active weights more accurate. False if they need it no more. The code is optimal
  // among some nominees once `admit` and then this return false.
  bool refine(Scratch& scratch);

  // These two need `use_double` first, or a `refine` that returned false.
  Code<double> code() const { return stage_ == Stage::kDouble ? exact_.code() : code_; }
  // The largest miss of the optimality conditions: before the last step, if that `moved`.
  double violation(bool moved) const;

  const std::vector<std::int32_t>& atoms() const {
    return stage_ == Stage::kDouble ? exact_.atoms() : rough_.atoms();
  }
  const double* residual() const {
    return stage_ == Stage::kDouble ? exact_.residual() : residual_.data();
  }

 private:
  enum class Stage { kSingle, kRefined, kDouble };

  void copy_residual();
  bool refine_in_double(Scratch& scratch);

  Stage stage_ = Stage::kSingle;
  Dictionary<double> dictionary_{};
  Index target_ = 0, steps_left_ = 0;
  double sparsity_ = 0, slack_ = 0, violation_ = 0;
  Lasso<float> rough_;
  Lasso<double> exact_;
  Code<double> code_;  // the refined weights
  Buffer<double> residual_;
};

}  // namespace ambilearn
