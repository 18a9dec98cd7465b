// Linear support vector machines, one a label, by coordinate descent on their duals.
#pragma once

#include "core/runtime/parallel.hpp"

namespace ambilearn {

// Row t of `weights` minimises |w|^2 / 2 + sum_i |c_ti| max(0, 1 - sign(c_ti) w.x_i), where c is
// `signed_costs`. `duals` holds a feasible start, between 0 and c, and gets the solution.
Convergence hinge_svms(Context& context, MatrixIn<float> x, MatrixIn<double> signed_costs,
                       double tolerance, Index max_passes, MatrixOut<double> duals,
                       MatrixOut<double> weights);

}  // namespace ambilearn
