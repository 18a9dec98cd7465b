// Minimises tr(P'HP)/2 - tr(C'P) with each row of P on the simplex and zero outside a mask.
#pragma once

#include "core/runtime/parallel.hpp"
#include "core/simplex/hessian.hpp"

namespace ambilearn {

// `solution` holds the start, which is projected first. The residual is the farthest that any entry
// would move if its row were minimised alone, and so is in units of probability. It must fall to
// `tolerance`, or to `reduction` times that of the start.
Convergence simplex_qp(Context& context, const Hessian& hessian, MatrixIn<double> linear,
                       MatrixIn<bool> mask, Index max_iterations, double tolerance,
                       double reduction, MatrixOut<double> solution);

}  // namespace ambilearn
