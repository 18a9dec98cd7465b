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
enum class Side { kLeft, kRight };

// T is not deduced from these, so that any block converts to them. It is double unless it is named.
template <class T>
using In = MatrixIn<std::common_type_t<T>>;
template <class T>
using Out = MatrixOut<std::common_type_t<T>>;

// out = scale * a * b + keep * out, with a and b transposed as asked.
template <class T = double>
void multiply(double scale, In<T> a, Use use_a, In<T> b, Use use_b, double keep, Out<T> out);
// The lower triangle of out = scale * a * a' + keep * out (a' * a when transposed).
template <class T = double>
void gram(double scale, In<T> a, Use use, double keep, Out<T> out);
// Multiplies `other` in place by scale * lower, transposed as asked, which stands on `side` of it.
template <class T = double>
void multiply_lower(double scale, In<T> lower, Use use, Side side, Out<T> other);
// Replaces each row r of `rows` by inverse(lower) * r.
template <class T = double>
void solve_rows(In<T> lower, Out<T> rows);
// Replaces the lower triangle by its Cholesky factor. False if it is not positive definite.
template <class T = double>
[[nodiscard]] bool cholesky(Out<T> matrix);
// Inverts a lower triangle in place.
template <class T = double>
void invert_lower(Out<T> lower);
// Replaces a lower triangle L by the lower triangle of L' L.
template <class T = double>
void gram_of_lower(Out<T> lower);

}  // namespace ambilearn::blas
