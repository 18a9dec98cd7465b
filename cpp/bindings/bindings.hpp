// Each file here binds the folder of the core that has its name. Bindings only convert arguments
// and release the GIL; `ambilearn.ops` validates and warns, and `ops/_core.pyi` gives the types.
#pragma once

#include <pybind11/eigen.h>
#include <pybind11/numpy.h>
#include <pybind11/pybind11.h>
#include <pybind11/stl.h>

namespace ambilearn {

namespace py = pybind11;
using namespace pybind11::literals;

using WithoutGil = py::call_guard<py::gil_scoped_release>;

// For a class that points into its arguments, which must therefore be kept and never converted.
inline py::arg borrowed(const char* name) { return py::arg(name).noconvert(); }
using KeepFirst = py::keep_alive<1, 2>;

void bind_runtime(py::module_& module);
void bind_linalg(py::module_& module);
void bind_distance(py::module_& module);
void bind_coding(py::module_& module);
void bind_simplex(py::module_& module);
void bind_cluster(py::module_& module);
void bind_mixture(py::module_& module);
void bind_svm(py::module_& module);
void bind_trees(py::module_& module);
void bind_votes(py::module_& module);

}  // namespace ambilearn
