// Each file in this folder binds one area of the core, by defining an `Area`. Bindings only convert
// arguments and release the GIL; `ambilearn.ops` validates and warns.
#pragma once

#include <pybind11/eigen.h>
#include <pybind11/pybind11.h>

#include <vector>

namespace ambilearn {

namespace py = pybind11;

struct Area {
  using Bind = void (*)(py::module_&);
  explicit Area(Bind bind) { all().push_back(bind); }
  static std::vector<Bind>& all() {
    static std::vector<Bind> areas;
    return areas;
  }
};

using WithoutGil = py::call_guard<py::gil_scoped_release>;

}  // namespace ambilearn
