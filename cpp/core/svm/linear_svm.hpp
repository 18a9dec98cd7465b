// Linear support vector machines on a tall, dense matrix:
//
//   minimise |w|^2 / 2 + cost * sum_i max(0, 1 - y_i (w.x_i + b)),   with the bias b free.
#pragma once

#include "core/runtime/parallel.hpp"

namespace ambilearn {

// Fits one machine for each row of `signs`, which holds y_i, or 0 for a row of x to leave out, and
// writes w and then b to the same row of `models`. Machine m stops when its duality gap is at most
// tolerances[m] of the objective. Returns the status of the one that ended worst.
Convergence linear_svms(Context& context, MatrixIn<double> x, MatrixIn<double> signs, double cost,
                        VectorIn<double> tolerances, Index max_steps, MatrixOut<double> models);

}  // namespace ambilearn
