// The duals of the support vector machines on bags, solved exactly by steps on pairs.
//
// Variable v has a value u_v in [lower, upper], a gain, and a vector f_v in feature space, which is
// a combination of two objects of a BagKernel. Variables come in pools, whose sum stays fixed, and
// each pool belongs to a label. With s_t the sum of u_v f_v over label t, the problem is
//
//   maximise  sum_v gain_v u_v - (sum_t |s_t|^2 - coupling |sum_t s_t|^2) / 2.
//
// An ordinary SVM is one pool: u = y alpha, gain = y, and the sum is zero.
#pragma once

#include "core/svm/bag_kernel.hpp"

namespace ambilearn {

// The layout is that of a NumPy record in `ops/_bag_svm.py`.
struct DualVariable {
  double value, lower, upper, gain;
  Index objects[2];
  double factors[2];
};

struct DualProblem {
  DualVariable* variables;
  Index count;
  Vector<Index> pool_offsets;   // pool p is variables [pool_offsets[p], pool_offsets[p + 1])
  Vector<Index> label_offsets;  // and likewise the pools of each label
  double coupling;
};

// Starts from the variables' values, with scores(t, o) = <s_t, object o>, and updates both until no
// pair in a pool differs in slope by more than `tolerance`. `levels` gets each pool's multiplier,
// which for an ordinary SVM is its bias. `max_steps` counts for each label.
Convergence solve_dual(Context& context, BagKernel& kernel, const DualProblem& problem,
                       double tolerance, Index max_steps, MatrixOut<double> scores,
                       VectorOut<double> levels);

}  // namespace ambilearn
