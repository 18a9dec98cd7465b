// A row-major matrix is its own transpose to column-major BLAS, so operands swap places and lower
// triangles are called upper.
#include "core/linalg/blas.hpp"

#include <algorithm>
#include <limits>

namespace ambilearn::blas {
namespace {

BlasTable routines;

// Fortran takes every argument by pointer; these live until the end of the call's statement.
template <class T>
struct Argument {
  T value;
  operator T*() { return &value; }
};
Argument<char> flag(char value) { return {value}; }
Argument<char> flag(Use use) { return {static_cast<char>(use)}; }
Argument<double> number(double value) { return {value}; }
Argument<int> size(Index value) {
  require(value <= std::numeric_limits<int>::max(), "A dimension is too large for 32-bit BLAS.");
  return {static_cast<int>(value)};
}
template <class View>
Argument<int> stride(const View& view) {
  return size(std::max<Index>({1, view.outerStride(), view.cols()}));
}
double* input(MatrixIn<double> view) { return const_cast<double*>(view.data()); }
Index depth(MatrixIn<double> a, Use use) { return use == Use::kPlain ? a.cols() : a.rows(); }

}  // namespace

void install(const BlasTable& table) { routines = table; }

void multiply(double scale, MatrixIn<double> a, Use use_a, MatrixIn<double> b, Use use_b,
              double keep, MatrixOut<double> out) {
  routines.dgemm(flag(use_b), flag(use_a), size(out.cols()), size(out.rows()),
                 size(depth(a, use_a)), number(scale), input(b), stride(b), input(a), stride(a),
                 number(keep), out.data(), stride(out));
}

void gram(double scale, MatrixIn<double> a, Use use, double keep, MatrixOut<double> out) {
  routines.dsyrk(flag('U'), flag(use == Use::kPlain ? 'T' : 'N'), size(out.rows()),
                 size(depth(a, use)), number(scale), input(a), stride(a), number(keep), out.data(),
                 stride(out));
}

void solve_rows(MatrixIn<double> lower, MatrixOut<double> rows) {
  routines.dtrsm(flag('L'), flag('U'), flag('T'), flag('N'), size(rows.cols()), size(rows.rows()),
                 number(1), input(lower), stride(lower), rows.data(), stride(rows));
}

bool cholesky(MatrixOut<double> matrix) {
  int info = 0;
  routines.dpotrf(flag('U'), size(matrix.rows()), matrix.data(), stride(matrix), &info);
  // LAPACK reports success on a matrix of NaN.
  return info == 0 && matrix.diagonal().allFinite();
}

void invert_lower(MatrixOut<double> lower) {
  int info = 0;
  routines.dtrtri(flag('U'), flag('N'), size(lower.rows()), lower.data(), stride(lower), &info);
  require(info == 0, "A triangular factor is singular.");
}

}  // namespace ambilearn::blas
