// The inverse of a positive definite matrix, in place. Only its lower triangle is read.
#pragma once

#include "core/runtime/parallel.hpp"

namespace ambilearn {

// Replaces the matrix by inverse(L), where matrix = L L', with zeros above the diagonal. False if
// it is not positive definite, and the matrix is then spoilt.
template <class T>
bool inverse_factor(Context& context, MatrixOut<T> matrix);

// The same for inverse(matrix), in both triangles, at half as much work again.
template <class T>
bool invert(Context& context, MatrixOut<T> matrix);

}  // namespace ambilearn
