// Exact sparse codes over the whole dictionary, a block of rows at a time.
//
// One single-precision product gives every row's correlations with every atom. It only nominates:
// each row's `MixedLasso` judges the nominees. No correlation moves further than the residual does,
// so after a short move only the atoms that were near the bound are measured again. A row is
// finished when every atom is either judged or known to be under the bound, rounding included.
#pragma once

#include <optional>

#include "core/coding/admm.hpp"
#include "core/coding/mixed_lasso.hpp"
#include "core/coding/sparse_graph.hpp"

namespace ambilearn {

// A power of two that brings a squared length of `largest_square` within 1.
double dictionary_scale(double largest_square);

class ExactCoder {
 public:
  // One thread's working memory.
  struct Scratch {
    Admm<float>::Scratch admm;
    std::vector<Code<float>> guesses;
    std::vector<MixedLasso> solvers;
    MixedLasso::Scratch lasso;
    Buffer<float> residuals, correlations;  // a row for each open code, at unit residual
    Buffer<float> residual, measured;
    std::vector<std::int32_t> suspects, nominees;
  };

  ExactCoder(Context& context, MatrixIn<double> x, const GraphSettings& settings);

  // Codes rows [first, first + codes.size()).
  Convergence run(Context& context, Index first, Scratch& scratch,
                  std::vector<Code<double>>& codes) const;

 private:
  // A residual as it went into the product, divided by `length`, and what came out.
  struct Snapshot {
    const float* residual;
    double length;
    float* correlations;
  };

  void fill_gram(Context& context);
  void find_copies();
  void use_first_copies(Index row, Code<double>& code) const;
  double survey(Context& context);
  Convergence finish(Context& context, Index first, const Code<float>* guesses, Index count,
                     Scratch& scratch, Code<double>* codes) const;
  bool improve(MixedLasso& solver, const Snapshot& snapshot, Scratch& scratch) const;
  void screen(const MixedLasso& solver, const Snapshot& snapshot, double drift, double length,
              Scratch& scratch) const;
  Eigen::Map<const Matrix<double>, 0, Eigen::OuterStride<>> atoms() const;

  GraphSettings settings_;
  Dictionary<double> dictionary_;
  Dictionary<float> rounded_;
  Buffer<double> atoms_;
  Buffer<float> rounded_atoms_;
  Matrix<float> gram_;
  Panels<float> packed_;
  std::vector<std::int32_t> first_copy_, second_copy_;
  std::optional<Admm<float>> admm_;
};

}  // namespace ambilearn
