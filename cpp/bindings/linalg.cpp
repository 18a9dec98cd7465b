#include "bindings/bindings.hpp"
#include "core/linalg/blas.hpp"
#include "core/linalg/cholesky.hpp"
#include "core/linalg/inverse.hpp"
#include "core/linalg/masked_product.hpp"
#include "core/linalg/product.hpp"
#include "core/linalg/rows.hpp"

namespace ambilearn {
namespace {

void install_blas(const py::capsule& capsule) {
  const void* table = PyCapsule_GetPointer(capsule.ptr(), "ambilearn.BlasTable");
  if (!table) throw py::error_already_set();
  blas::install(*static_cast<const BlasTable*>(table));
}

template <class T>
void bind_dense_algebra(py::module_& module, py::class_<Rows>& rows) {
  rows.def(py::init<MatrixIn<T>>(), borrowed("matrix"), KeepFirst());
  module.def("cholesky", &cholesky<T>, "context"_a, "matrix"_a, WithoutGil(),
             "Replace the lower triangle by its factor. False if it is not positive definite.");
  module.def("factor_cholesky", &factor_cholesky<T>, "context"_a, "matrix"_a, WithoutGil(),
             "Factor in place, for solves. False if the matrix is not positive definite.");
  module.def("solve_cholesky", &solve_cholesky<T>, "context"_a, borrowed("factor"), "sides"_a,
             WithoutGil(), "Multiply the sides, in place, by the inverse of the factored matrix.");
  module.def("inverse_factor", &inverse_factor<T>, "context"_a, "matrix"_a, WithoutGil(),
             "Replace the matrix by its factor's inverse. False if it is not positive definite.");
  module.def("invert", &invert<T>, "context"_a, "matrix"_a, WithoutGil(),
             "Replace the matrix by its inverse. False if it is not positive definite.");
  module.def("add_product", &add_product<T>, "context"_a, borrowed("a"), "use_a"_a, borrowed("b"),
             "use_b"_a, "out"_a, WithoutGil(), "Add a @ b to out, with each transposed as asked.");
  module.def("add_gram", &add_gram<T>, "context"_a, borrowed("a"), "use"_a, "out"_a, WithoutGil(),
             "Add a @ a.T, or a.T @ a when transposed, to the lower triangle of out.");
  module.def("mirror_lower", &mirror_lower<T>, "context"_a, "matrix"_a, WithoutGil(),
             "Copy the lower triangle to the upper.");
}

}  // namespace

void bind_linalg(py::module_& module) {
  install_blas(py::module_::import("ambilearn.ops._blas").attr("table"));

  py::class_<SparseRows>(module, "SparseRows", "A checked view of a CSR matrix.")
      .def(py::init<VectorIn<Index>, VectorIn<std::int32_t>, VectorIn<double>, Index>(),
           borrowed("starts"), borrowed("columns"), borrowed("values"), "width"_a, KeepFirst(),
           py::keep_alive<1, 3>(), py::keep_alive<1, 4>());
  py::class_<Rows> rows(module, "Rows", "A view of dense or sparse rows.");
  rows.def(py::init<const SparseRows&>(), "matrix"_a, KeepFirst());
  py::enum_<blas::Use>(module, "Use", "How a matrix stands in a product.")
      .value("plain", blas::Use::kPlain)
      .value("transposed", blas::Use::kTransposed);
  bind_dense_algebra<double>(module, rows);
  bind_dense_algebra<float>(module, rows);
  module.def("add_single_gram", &add_single_gram, "context"_a, "a"_a, "wide"_a, "out"_a,
             WithoutGil(),
             "Add a.T @ a to the lower triangle of out; with wide, multiply in float64.");
  module.def("times_transposed_lower", &times_transposed_lower, "context"_a, "lower"_a, "rows"_a,
             WithoutGil(), "Multiply the rows, in place, by the transpose of a lower triangle.");
  module.def("masked_product", &masked_product, "context"_a, borrowed("matrix"), borrowed("values"),
             "mask"_a, "whole"_a, "out"_a, WithoutGil(),
             "The matrix times the centred values, at the open entries.");
  module.attr("solve_block") = kSolveBlock;
  module.def("inverse_diagonal", &inverse_diagonal, "context"_a, "factor"_a, WithoutGil(),
             "The diagonal of the inverse of the factored matrix.");
}

}  // namespace ambilearn
