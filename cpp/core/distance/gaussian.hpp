// The Gaussian kernel exp(-gamma |x - z|^2), and the mean distance that sets its width.
#pragma once

#include "core/linalg/rows.hpp"
#include "core/runtime/parallel.hpp"

namespace ambilearn {

// Computes in T. If x and z are one object, half the work is saved; with `lower` too, what lies far
// above the diagonal is left untouched.
template <class T>
void gaussian_kernel(Context& context, const Rows& x, const Rows& z, double gamma, bool lower,
                     MatrixOut<T> out);

// kernel(x, z) * weights, without ever holding the kernel matrix.
Matrix<double> gaussian_product(Context& context, const Rows& x, const Rows& z, double gamma,
                                MatrixIn<double> weights);

// The mean Euclidean distance over pairs of different rows; 0 for a single row.
double mean_distance(Context& context, const Rows& x);

}  // namespace ambilearn
