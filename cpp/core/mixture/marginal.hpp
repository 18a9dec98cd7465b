// The likelihood of a softmax model whose class is only partly seen.
#pragma once

#include "core/runtime/parallel.hpp"

namespace ambilearn {

// Returns minus the sum over the rows of log sum_c softmax(logits)[c] exp(logs[c]), and writes its
// gradient to `slopes`. Each row of `logs` has a finite entry; the others may be minus infinity.
double marginal_loss(Context& context, MatrixIn<double> logits, MatrixIn<double> logs,
                     MatrixOut<double> slopes);

}  // namespace ambilearn
