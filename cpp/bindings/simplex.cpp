#include "core/simplex.hpp"

#include "bindings/area.hpp"
#include "core/simplex_qp.hpp"

namespace ambilearn {
namespace {

const Area simplex([](py::module_& module) {
  // These classes point into their arguments, which must therefore be kept and never converted.
  const auto borrowed = py::arg().noconvert();
  using KeepFirst = py::keep_alive<1, 2>;
  py::class_<SparseRows>(module, "SparseRows")
      .def(py::init<VectorIn<Index>, VectorIn<std::int32_t>, VectorIn<double>, Index>(), borrowed,
           borrowed, borrowed, py::arg(), KeepFirst(), py::keep_alive<1, 3>(),
           py::keep_alive<1, 4>());
  py::class_<Hessian>(module, "Hessian");
  py::class_<DenseHessian, Hessian>(module, "DenseHessian")
      .def(py::init<MatrixIn<double>>(), borrowed, KeepFirst());
  py::class_<SparseHessian, Hessian>(module, "SparseHessian")
      .def(py::init<const SparseRows&>(), KeepFirst());
  py::class_<FactoredHessian, Hessian>(module, "FactoredHessian")
      .def(py::init<const SparseRows&, double, double>(), KeepFirst());
  module.def("asymmetry", &asymmetry, WithoutGil());
  module.def("simplex_qp", &simplex_qp, WithoutGil());
  module.def("project_rows", &project_rows, WithoutGil());
});

}  // namespace
}  // namespace ambilearn
