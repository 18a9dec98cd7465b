// ADMM for the sparse codes of all rows, with one cached Cholesky factor.
//
// Row i's linear system has order m - 1. With L L' = X'X + rho I and whitened rows z = inverse(L)
// x, Woodbury's identity and a rank-one correction for the missing row give its solution as
//
//   u = s + Z e,   e = r + z_i (z_i . r) / (1 - |z_i|^2),   r = z_i - Z's,   s = v - y,
//
// where v is the sparse iterate and y the scaled multiplier. Both are functions of t = v + y: y is
// t clipped to the threshold. Z't obeys a recurrence of order d and v is sparse, so Z's is cheap,
// and an iteration costs one dense product rather than two.
#pragma once

#include "core/linalg/panels.hpp"
#include "core/runtime/parallel.hpp"

namespace ambilearn {

// The non-zeros of one row of the graph.
template <class T>
struct Code {
  std::vector<std::int32_t> atoms;
  std::vector<T> weights;
};

struct AdmmSettings {
  double penalty;                       // rho, as a multiple of the mean squared length of a row
  double first_relaxation, relaxation;  // in the first iteration and after it; 1 is plain ADMM
  Index max_iterations;
  double tolerance;  // on the largest change of a multiplier or weight, relative to the threshold
};

template <class T>
class Admm {
 public:
  // One thread's working memory.
  struct Scratch {
    Buffer<T> state, products;                                  // t and Z e
    Buffer<T> errors, state_images, code_images, error_images;  // e, Z't, Z'v and Z'Z e
    std::vector<std::int32_t> found;
  };

  Admm(Context& context, MatrixIn<double> x, double sparsity, const AdmmSettings& settings);

  // Iterates on rows [first, first + codes.size()) together, from zero.
  Convergence run(Context& context, Index first, Scratch& scratch,
                  std::vector<Code<T>>& codes) const;

 private:
  void form_errors(Index first, Index count, Scratch& scratch) const;
  T update_state(Index slot, T relaxation, Scratch& scratch, Code<T>& code) const;
  void update_images(Index row, Index slot, T relaxation, T own_product, const Code<T>& code,
                     Scratch& scratch) const;

  AdmmSettings settings_;
  T threshold_;
  Index depth_, stride_;
  Buffer<T> whitened_;         // Z, by rows of length stride_
  Panels<T> packed_, moment_;  // Z' and Z'Z
};

}  // namespace ambilearn
