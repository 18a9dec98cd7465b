// A row-major matrix is its own transpose to column-major BLAS, so operands swap places and lower
// triangles are called upper.
#include "core/linalg/blas.hpp"

#include <algorithm>
#include <limits>

namespace ambilearn::blas {
namespace {

BlasTable installed;

template <class T>
const BlasRoutines<T>& routines() {
  if constexpr (std::is_same_v<T, float>) {
    return installed.floats;
  } else {
    return installed.doubles;
  }
}

// Fortran takes every argument by pointer; these live until the end of the call's statement.
template <class T>
struct Argument {
  T value;
  operator T*() { return &value; }
};
Argument<char> flag(char value) { return {value}; }
Argument<char> flag(Use use) { return {static_cast<char>(use)}; }
template <class T>
Argument<T> number(double value) {
  return {static_cast<T>(value)};
}
Argument<int> size(Index value) {
  require(value <= std::numeric_limits<int>::max(), "A dimension is too large for 32-bit BLAS.");
  return {static_cast<int>(value)};
}
template <class View>
Argument<int> stride(const View& view) {
  return size(std::max<Index>({1, view.outerStride(), view.cols()}));
}
template <class T>
T* input(MatrixIn<T> view) {
  return const_cast<T*>(view.data());
}
template <class T>
Index depth(MatrixIn<T> a, Use use) {
  return use == Use::kPlain ? a.cols() : a.rows();
}

}  // namespace

void install(const BlasTable& table) { installed = table; }

template <class T>
void multiply(double scale, In<T> a, Use use_a, In<T> b, Use use_b, double keep, Out<T> out) {
  routines<T>().gemm(flag(use_b), flag(use_a), size(out.cols()), size(out.rows()),
                     size(depth(a, use_a)), number<T>(scale), input(b), stride(b), input(a),
                     stride(a), number<T>(keep), out.data(), stride(out));
}

template <class T>
void gram(double scale, In<T> a, Use use, double keep, Out<T> out) {
  routines<T>().syrk(flag('U'), flag(use == Use::kPlain ? 'T' : 'N'), size(out.rows()),
                     size(depth(a, use)), number<T>(scale), input(a), stride(a), number<T>(keep),
                     out.data(), stride(out));
}

template <class T>
void multiply_lower(double scale, In<T> lower, Use use, Side side, Out<T> other) {
  routines<T>().trmm(flag(side == Side::kLeft ? 'R' : 'L'), flag('U'), flag(use), flag('N'),
                     size(other.cols()), size(other.rows()), number<T>(scale), input(lower),
                     stride(lower), other.data(), stride(other));
}

template <class T>
void solve_rows(In<T> lower, Out<T> rows) {
  routines<T>().trsm(flag('L'), flag('U'), flag('T'), flag('N'), size(rows.cols()),
                     size(rows.rows()), number<T>(1), input(lower), stride(lower), rows.data(),
                     stride(rows));
}

template <class T>
bool cholesky(Out<T> matrix) {
  int info = 0;
  routines<T>().potrf(flag('U'), size(matrix.rows()), matrix.data(), stride(matrix), &info);
  // LAPACK reports success on a matrix of NaN.
  return info == 0 && matrix.diagonal().allFinite();
}

template <class T>
void invert_lower(Out<T> lower) {
  int info = 0;
  routines<T>().trtri(flag('U'), flag('N'), size(lower.rows()), lower.data(), stride(lower), &info);
  require(info == 0, "A triangular factor is singular.");
}

template <class T>
void gram_of_lower(Out<T> lower) {
  int info = 0;
  routines<T>().lauum(flag('U'), size(lower.rows()), lower.data(), stride(lower), &info);
  require(info == 0, "LAPACK refused a triangular factor.");
}

#define AMBILEARN_INSTANTIATE(T)                                             \
  template void multiply<T>(double, In<T>, Use, In<T>, Use, double, Out<T>); \
  template void gram<T>(double, In<T>, Use, double, Out<T>);                 \
  template void multiply_lower<T>(double, In<T>, Use, Side, Out<T>);         \
  template void solve_rows<T>(In<T>, Out<T>);                                \
  template bool cholesky<T>(Out<T>);                                         \
  template void invert_lower<T>(Out<T>);                                     \
  template void gram_of_lower<T>(Out<T>);
AMBILEARN_INSTANTIATE(float)
AMBILEARN_INSTANTIATE(double)

}  // namespace ambilearn::blas
