// An active-set solver for min |target - sum_j w_j atom_j|^2 / 2 + sparsity |w|_1, exact but for
// the rounding of T.
//
// It never looks at the whole dictionary. The caller nominates a few atoms at a time, and the
// solver admits those whose correlation with the residual exceeds the sparsity.
#pragma once

#include "core/coding/admm.hpp"
#include "core/coding/inverse_factor.hpp"

namespace ambilearn {

// Atoms that are judged together.
constexpr Index kNominees = 16;

template <class T>
class Lasso {
 public:
  // Working memory, which all the solvers of one thread can share.
  struct Scratch {
    Buffer<T> cross;  // a row for each active atom: its inner products with the nominees
    Buffer<T> products, direction, room;
    std::vector<char> active;  // by atom; all zero between calls
    std::vector<std::int32_t> inactive;
    Buffer<T> correlations;  // of the inactive nominees
  };

  // Starts from the empty code for atom `target`. Violations below `slack` are ignored.
  void reset(const Dictionary<T>& dictionary, Index target, T sparsity, T slack);
  // Restarts from a guess, likeliest atoms first, and moves to the optimum among its atoms.
  void start_from(const Code<T>& guess, Scratch& scratch);
  // Brings in the worst violators among the nominees. False if there was none.
  bool admit(const std::vector<std::int32_t>& nominees, Scratch& scratch);
  // Corrects rounding that has built up in the active weights. False if there was none to speak of.
  bool refine(Scratch& scratch);
  // Makes the factor anew if its rounding has grown to matter. Each exchange of atoms multiplies
  // that.
  void renew_if_worn(Scratch& scratch);

  // Returns the nominees that are not active. They stay in `scratch` until its next use.
  const std::vector<std::int32_t>& inactive_among(const std::vector<std::int32_t>& nominees,
                                                  Scratch& scratch) const;

  Code<T> code() const { return {atoms_, {weights_.begin(), weights_.begin() + size()}}; }
  const std::vector<std::int32_t>& atoms() const { return atoms_; }
  const T* weights() const { return weights_.data(); }
  const T* signs() const { return signs_.data(); }
  const T* residual() const { return residual_.data(); }
  const InverseFactor<T>& factor() const { return factor_; }
  // The largest miss of the optimality conditions seen since the weights last moved.
  T violation() const { return violation_; }
  // The miss that made them move.
  T last_violation() const { return last_violation_; }

 private:
  // At most kNominees atoms, and their correlations with the residual as it moves.
  struct Batch {
    alignas(64) T correlations[kNominees] = {};
    std::int32_t atoms[kNominees];
    Index count = 0;
  };

  Index size() const { return factor_.size(); }
  void clear();
  void make_room(Index count, Scratch& scratch);
  void update_residual();
  Batch choose_batch(const std::vector<std::int32_t>& nominees, Scratch& scratch);
  bool admit_batch(Batch& batch, Scratch& scratch);
  T project(Index slot, Scratch& scratch) const;
  bool enter(Index slot, Batch& batch, Scratch& scratch);
  T measure_errors(Scratch& scratch);
  void follow_direction(Scratch& scratch);
  std::pair<Index, T> advance(T sign, T limit, Scratch& scratch);
  void append(std::int32_t atom, T weight, T sign, T pivot, Scratch& scratch);
  T remove(Index position, Scratch& scratch);

  Dictionary<T> dictionary_{};
  Index target_ = 0, refinements_ = 0;
  T sparsity_ = 0, slack_ = 0, violation_ = 0, last_violation_ = 0;
  std::vector<std::int32_t> atoms_;
  Buffer<T> weights_, signs_, residual_;  // padded with zeros
  InverseFactor<T> factor_;
};

}  // namespace ambilearn
