#include "bindings/bindings.hpp"
#include "core/runtime/parallel.hpp"
#include "core/runtime/simd.hpp"

namespace ambilearn {
namespace {

std::unique_ptr<Context> make_context(int threads, py::object report) {
  return std::make_unique<Context>(threads, [report](double share) {
    const py::gil_scoped_acquire gil;
    if (PyErr_CheckSignals() != 0) throw py::error_already_set();
    if (!report.is_none()) report(share);
  });
}

}  // namespace

void bind_runtime(py::module_& module) {
  py::class_<Context>(module, "Context", "The threads of one call, and its way to report progress.")
      .def(py::init(&make_context), "threads"_a, "report"_a);
  py::class_<Convergence>(module, "Convergence", "How an iterative solver ended.")
      .def_readonly("converged", &Convergence::converged)
      .def_readonly("iterations", &Convergence::iterations)
      .def_readonly("residual", &Convergence::residual);
  module.def("available_threads", &available_threads, "OpenMP's allowance, or 1 after a fork.");
  module.attr("has_openmp") = has_openmp();
  module.attr("instruction_set") = instruction_set_name();
  module.attr("compiler") = __VERSION__;
}

}  // namespace ambilearn
