#include "bindings/bindings.hpp"
#include "core/coding/neighbor_weights.hpp"
#include "core/coding/sparse_graph.hpp"

namespace ambilearn {

void bind_coding(py::module_& module) {
  py::class_<GraphSettings>(module, "GraphSettings", "The penalty of a code, and when to stop.")
      .def(py::init<double, Index, double>(), "sparsity"_a, "max_iterations"_a, "tolerance"_a);
  py::class_<Graph>(module, "Graph", "Sparse codes in CSR form.")
      .def_readonly("offsets", &Graph::offsets)
      .def_readonly("columns", &Graph::columns)
      .def_readonly("weights", &Graph::weights)
      .def_readonly("status", &Graph::status);
  module.def("admm_graph", &admm_graph, "context"_a, "x"_a, "first"_a, "count"_a, "settings"_a,
             WithoutGil(), "Code some rows by all the others, with plain ADMM.");
  module.def("exact_graph", &exact_graph, "context"_a, "x"_a, "first"_a, "count"_a, "settings"_a,
             WithoutGil(), "Code some rows by all the others, exactly.");
  module.def("neighbor_graph", &neighbor_graph, "context"_a, "x"_a, "first"_a, "neighbors"_a,
             "settings"_a, WithoutGil(), "Code some rows exactly, each by its own neighbours.");
  module.def("neighbor_weights", &neighbor_weights, "context"_a, "x"_a, "references"_a, "indices"_a,
             "sum_to_one"_a, "weights"_a, WithoutGil(),
             "Write the non-negative weights that best rebuild each row from its neighbours.");
}

}  // namespace ambilearn
