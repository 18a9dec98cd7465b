// A dense Cholesky factorisation, in place, and repeated solves with it.
#pragma once

#include "core/runtime/parallel.hpp"

namespace ambilearn {

// Solves work through the factor in blocks of this order.
constexpr Index kSolveBlock = 96;

// Replaces the lower triangle by L, where matrix = L L'. The upper triangle is never touched, so
// its pages need not exist. False if the matrix is not positive definite.
template <class T>
bool cholesky(Context& context, MatrixOut<T> matrix);

// The same, but each diagonal block of order kSolveBlock is stored inverted and whole, so that a
// solve is all products.
template <class T>
bool factor_cholesky(Context& context, MatrixOut<T> matrix);

// Replaces `sides` by inverse(matrix) * sides. If `sides` is shorter than the factor, by a multiple
// of kSolveBlock, it is multiplied by that trailing block of the inverse.
template <class T>
void solve_cholesky(Context& context, MatrixIn<T> factor, MatrixOut<T> sides);

// The diagonal of inverse(matrix), at about the cost of the factorisation and in little memory.
Vector<double> inverse_diagonal(Context& context, MatrixIn<double> factor);

}  // namespace ambilearn
