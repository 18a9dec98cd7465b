// Passes over the table F of a regression on landmarks: exp(-|x - z|^2) - shift in single
// precision, and a last column of ones. Only a row's candidates are scored, so the cost of a pass
// does not grow with the number of labels. Every pass sees the same rounded values.
#pragma once

#include "core/linalg/rows.hpp"
#include "core/runtime/parallel.hpp"

namespace ambilearn {

// With `wide`, the distances are computed in double precision.
void landmark_table(Context& context, const Rows& x, const Rows& z, VectorIn<float> shift,
                    bool wide, MatrixOut<float> out);

// targets' * F, for targets that are mostly zero. `kept` holds any number of the first rows of F.
Matrix<double> landmark_moments(Context& context, const Rows& x, const Rows& z,
                                VectorIn<float> shift, bool wide, MatrixIn<float> kept,
                                MatrixIn<double> targets);

// Adds F * weights' to the entries of `out` that are in `mask`.
void add_landmark_outputs(Context& context, const Rows& x, const Rows& z, VectorIn<float> shift,
                          bool wide, MatrixIn<float> kept, MatrixIn<float> weights,
                          MatrixIn<bool> mask, MatrixOut<double> out);

}  // namespace ambilearn
