// Large matrix products on the core's threads. The cuts depend on the shapes alone.
#pragma once

#include "core/linalg/blas.hpp"
#include "core/runtime/parallel.hpp"

namespace ambilearn {

// out += a * b, with a and b transposed as asked.
template <class T>
void add_product(Context& context, MatrixIn<T> a, blas::Use use_a, MatrixIn<T> b, blas::Use use_b,
                 MatrixOut<T> out);

// The lower triangle of out += a * a' (a' * a when transposed).
template <class T>
void add_gram(Context& context, MatrixIn<T> a, blas::Use use, MatrixOut<T> out);

// The lower triangle of out += a' * a, multiplied in single precision, or with `wide` in double.
void add_single_gram(Context& context, MatrixIn<float> a, bool wide, MatrixOut<double> out);

// rows = rows * lower'.
void times_transposed_lower(Context& context, MatrixIn<float> lower, MatrixOut<float> rows);

// Copies the lower triangle of a square matrix to the upper.
template <class T>
void mirror_lower(Context& context, MatrixOut<T> matrix);

}  // namespace ambilearn
