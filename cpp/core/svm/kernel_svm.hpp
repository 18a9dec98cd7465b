// A support vector machine on a stored kernel, by steps on pairs of its dual variables.
#pragma once

#include "core/runtime/parallel.hpp"

namespace ambilearn {

// `weights` gets the u that maximises signs.u - u' kernel u / 2, with sum(u) = 0 and each
// signs[i] u[i] from 0 to `cost`. Then comes the bias. No margin is off by over `tolerance`.
Convergence kernel_svm(Context& context, MatrixIn<double> kernel, VectorIn<double> signs,
                       double cost, double tolerance, Index max_steps, VectorOut<double> weights);

}  // namespace ambilearn
