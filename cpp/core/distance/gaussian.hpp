// The Gaussian kernel exp(-gamma |x - z|^2), and the mean distance that sets its width.
#pragma once

#include "core/runtime/parallel.hpp"

namespace ambilearn {

// Computes in Out. With `lower`, x is z and what lies far above the diagonal is left untouched.
template <class In, class Out>
void gaussian_kernel(Context& context, MatrixIn<In> x, MatrixIn<In> z, double gamma, bool lower,
                     MatrixOut<Out> out);

// kernel(x, z) * weights, without ever holding the kernel matrix.
template <class In>
Matrix<double> gaussian_product(Context& context, MatrixIn<In> x, MatrixIn<In> z, double gamma,
                                MatrixIn<double> weights);

// The mean Euclidean distance over pairs of different rows; 0 for a single row.
template <class In>
double mean_distance(Context& context, MatrixIn<In> x);

}  // namespace ambilearn
