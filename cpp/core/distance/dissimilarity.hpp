// Whole matrices of distances in single precision, and the kernel made from them.
#pragma once

#include "core/linalg/rows.hpp"
#include "core/runtime/parallel.hpp"
#include "core/runtime/simd.hpp"

namespace ambilearn {

// The floor keeps subnormal numbers, which are slow, out of later products.
inline float floored_exp(float exponent) {
  return exp_nonpositive(exponent > -25 ? exponent : -25.f);
}

enum class Dissimilarity { kSquared, kManhattan, kChiSquare };

// out(i, j) = metric(row i of x, row j of z), whatever the other rows of x are. If x and z are one
// object, half the work is saved, and `out` is exactly symmetric with a zero diagonal.
void dissimilarities(Context& context, const Rows& x, const Rows& z, Dissimilarity metric,
                     MatrixOut<float> out);

// out = exp(max(-gamma * distances, -25)), which may be in place. The floor keeps subnormal
// numbers, which are slow, out of later products. False if a distance is negative or NaN.
bool exponential_kernel(Context& context, MatrixIn<float> distances, double gamma,
                        MatrixOut<float> out);

// Both of the above in one pass, with shift[j] taken off column j. `out` may be wider than that.
void kernel_table(Context& context, const Rows& x, const Rows& z, Dissimilarity metric,
                  double gamma, VectorIn<float> shift, MatrixOut<float> out);

// out = (kernel(x, z) - level) * weights, without ever holding the kernel. A `level` near the
// kernel's mean saves the digits of the sums.
void kernel_product(Context& context, const Rows& x, const Rows& z, Dissimilarity metric,
                    double gamma, float level, MatrixIn<float> weights, MatrixOut<float> out);

}  // namespace ambilearn
