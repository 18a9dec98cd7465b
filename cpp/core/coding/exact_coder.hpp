// Exact sparse codes over the whole dictionary, a block of rows at a time.
//
// One single-precision product gives every row's correlations with every atom. It only nominates:
// each row's `Lasso` judges its nominees in double precision. A row is finished when no atom comes
// within the product's error bound of violating the optimality conditions without being judged.
#pragma once

#include <optional>

#include "core/coding/admm.hpp"
#include "core/coding/lasso.hpp"
#include "core/coding/sparse_graph.hpp"

namespace ambilearn {

// A power of two that brings a squared length of `largest_square` within 1.
double dictionary_scale(double largest_square);
// Violations to ignore: well inside the tolerance, but above the rounding of a correlation.
double lasso_slack(double sparsity, double tolerance, double target_length);

class ExactCoder {
 public:
  // One thread's working memory.
  struct Scratch {
    Admm<float>::Scratch admm;
    std::vector<Code<float>> guesses;
    std::vector<Lasso> solvers;
    Lasso::Scratch lasso;
    Buffer<float> residuals, correlations;
    std::vector<std::int32_t> nominees;
  };

  ExactCoder(Context& context, MatrixIn<double> x, const GraphSettings& settings);

  // Codes rows [first, first + codes.size()).
  Convergence run(Context& context, Index first, Scratch& scratch,
                  std::vector<Code<double>>& codes) const;

 private:
  void fill_gram(Context& context);
  void find_copies();
  double typical_support(Context& context) const;
  Convergence finish(Context& context, Index first, const Code<float>* guesses, Index count,
                     Scratch& scratch, Code<double>* codes) const;
  bool improve(Lasso& solver, Index row, float* correlations, double residual_length,
               Scratch& scratch) const;
  Eigen::Map<const Matrix<double>, 0, Eigen::OuterStride<>> atoms() const;

  GraphSettings settings_;
  Dictionary dictionary_;
  Buffer<double> atoms_;
  Matrix<double> gram_;
  Panels<float> packed_;
  std::vector<std::int32_t> first_copy_, second_copy_;
  std::optional<Admm<float>> admm_;
};

}  // namespace ambilearn
