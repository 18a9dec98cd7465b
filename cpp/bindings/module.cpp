// The extension module: the runtime, then every area.
#include "bindings/area.hpp"
#include "core/blas.hpp"
#include "core/parallel.hpp"
#include "core/simd.hpp"

namespace ambilearn {
namespace {

std::unique_ptr<Context> make_context(int threads, py::object report) {
  return std::make_unique<Context>(threads, [report](double share) {
    const py::gil_scoped_acquire gil;
    if (PyErr_CheckSignals() != 0) throw py::error_already_set();
    if (!report.is_none()) report(share);
  });
}

void install_blas(const py::capsule& capsule) {
  const void* table = PyCapsule_GetPointer(capsule.ptr(), "ambilearn.BlasTable");
  if (!table) throw py::error_already_set();
  blas::install(*static_cast<const BlasTable*>(table));
}

}  // namespace

PYBIND11_MODULE(_core, module) {
  module.doc() = "The native core. Call it through ambilearn.ops.";
  install_blas(py::module_::import("ambilearn.ops._blas").attr("table"));

  py::class_<Context>(module, "Context").def(py::init(&make_context));
  py::class_<Convergence>(module, "Convergence")
      .def_readonly("converged", &Convergence::converged)
      .def_readonly("iterations", &Convergence::iterations)
      .def_readonly("residual", &Convergence::residual);
  module.def("available_threads", &available_threads);
  module.attr("has_openmp") = has_openmp();
  module.attr("instruction_set") = instruction_set_name();
  module.attr("compiler") = __VERSION__;

  for (const Area::Bind bind : Area::all()) bind(module);
}

}  // namespace ambilearn
