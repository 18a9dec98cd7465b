// Row-major, const-correct calls into SciPy's BLAS and LAPACK.
//
// `ambilearn.ops` holds BLAS to one thread while the core runs. The core cuts large products into
// blocks of fixed size and runs those on its own threads: two pools then never compete for the
// cores, results do not depend on the thread count, and Ctrl-C is heard between blocks.
#pragma once

#include "core/linalg/blas_table.hpp"
#include "core/runtime/matrix.hpp"

namespace ambilearn::blas {

void install(const BlasTable& table);

enum class Use : char { kPlain = 'N', kTransposed = 'T' };

// out = scale * a * b + keep * out, with a and b transposed as asked.
void multiply(double scale, MatrixIn<double> a, Use use_a, MatrixIn<double> b, Use use_b,
              double keep, MatrixOut<double> out);
// The lower triangle of out = scale * a * a' + keep * out (a' * a when transposed).
void gram(double scale, MatrixIn<double> a, Use use, double keep, MatrixOut<double> out);
// Replaces each row r of `rows` by inverse(lower) * r.
void solve_rows(MatrixIn<double> lower, MatrixOut<double> rows);
// Replaces the lower triangle by its Cholesky factor. False if it is not positive definite.
[[nodiscard]] bool cholesky(MatrixOut<double> matrix);
// Inverts a lower triangle in place.
void invert_lower(MatrixOut<double> lower);

}  // namespace ambilearn::blas
