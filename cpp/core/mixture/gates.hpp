// A chain of logistic regressions that shares each row out among components: component k takes
// sigmoid(logit k) of what is left, and the last takes the rest.
#pragma once

#include "core/runtime/parallel.hpp"

namespace ambilearn {

// Takes one Newton step for each column of `weights`, towards the maximum of
//
//   sum_ik memberships(i, k) log shares(i, k) - sum_jk precision[j] weights(j, k)^2 / 2.
//
// The step comes from a few conjugate gradients, and is halved until it loses nothing. `logits`
// must be rows * weights, and stays so. `shares` gets the new shares, each at least exp(-150).
void improve_gates(Context& context, MatrixIn<double> rows, VectorIn<double> precision,
                   MatrixIn<double> memberships, MatrixOut<double> weights,
                   MatrixOut<double> logits, MatrixOut<double> shares);

}  // namespace ambilearn
