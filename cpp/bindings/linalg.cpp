#include "bindings/bindings.hpp"
#include "core/linalg/blas.hpp"
#include "core/linalg/cholesky.hpp"
#include "core/linalg/sparse.hpp"

namespace ambilearn {
namespace {

void install_blas(const py::capsule& capsule) {
  const void* table = PyCapsule_GetPointer(capsule.ptr(), "ambilearn.BlasTable");
  if (!table) throw py::error_already_set();
  blas::install(*static_cast<const BlasTable*>(table));
}

}  // namespace

void bind_linalg(py::module_& module) {
  install_blas(py::module_::import("ambilearn.ops._blas").attr("table"));

  py::class_<SparseRows>(module, "SparseRows", "A checked view of a CSR matrix.")
      .def(py::init<VectorIn<Index>, VectorIn<std::int32_t>, VectorIn<double>, Index>(),
           borrowed("starts"), borrowed("columns"), borrowed("values"), "width"_a, KeepFirst(),
           py::keep_alive<1, 3>(), py::keep_alive<1, 4>());
  module.attr("solve_block") = kSolveBlock;
  module.def("factor_cholesky", &factor_cholesky, "context"_a, "matrix"_a, WithoutGil(),
             "Factor in place, for solves. False if the matrix is not positive definite.");
  module.def("solve_cholesky", &solve_cholesky, "context"_a, "factor"_a, "sides"_a, WithoutGil(),
             "Multiply the sides, in place, by the inverse of the factored matrix.");
  module.def("inverse_diagonal", &inverse_diagonal, "context"_a, "factor"_a, WithoutGil(),
             "The diagonal of the inverse of the factored matrix.");
}

}  // namespace ambilearn
