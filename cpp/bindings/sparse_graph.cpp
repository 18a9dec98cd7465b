#include "core/sparse_graph.hpp"

#include "bindings/area.hpp"

namespace ambilearn {
namespace {

const Area sparse_graph([](py::module_& module) {
  py::class_<GraphSettings>(module, "GraphSettings").def(py::init<double, Index, double>());
  py::class_<Graph>(module, "Graph")
      .def_readonly("offsets", &Graph::offsets)
      .def_readonly("columns", &Graph::columns)
      .def_readonly("weights", &Graph::weights)
      .def_readonly("status", &Graph::status);
  module.def("admm_graph", &admm_graph, WithoutGil());
  module.def("exact_graph", &exact_graph, WithoutGil());
  module.def("neighbor_graph", &neighbor_graph<double>, WithoutGil());
  module.def("neighbor_graph", &neighbor_graph<float>, WithoutGil());
});

}  // namespace
}  // namespace ambilearn
