#include "bindings/bindings.hpp"
#include "core/simplex/projection.hpp"
#include "core/simplex/propagation.hpp"
#include "core/simplex/simplex_qp.hpp"

namespace ambilearn {

void bind_simplex(py::module_& module) {
  py::class_<Hessian>(module, "Hessian", "The matrix of a simplex QP.");
  py::class_<DenseHessian, Hessian>(module, "DenseHessian", "A view of a dense matrix.")
      .def(py::init<MatrixIn<double>>(), borrowed("matrix"), KeepFirst());
  py::class_<SparseHessian, Hessian>(module, "SparseHessian", "A view of a sparse matrix.")
      .def(py::init<const SparseRows&>(), "matrix"_a, KeepFirst());
  py::class_<FactoredHessian, Hessian>(module, "FactoredHessian", "shift I + weight F F'.")
      .def(py::init<const SparseRows&, double, double>(), "factor"_a, "weight"_a, "shift"_a,
           KeepFirst());
  module.def("asymmetry", &asymmetry, "context"_a, "matrix"_a, "probe"_a, WithoutGil(),
             "matrix @ probe - probe @ matrix, in one pass.");
  module.def("squared_product", &squared_product, "context"_a, "factor"_a, "values"_a, WithoutGil(),
             "|factor' values|^2, for values that are mostly zero.");
  module.def("simplex_qp", &simplex_qp, "context"_a, "hessian"_a, "linear"_a, "mask"_a,
             "max_iterations"_a, "tolerance"_a, "reduction"_a, "solution"_a, WithoutGil(),
             "Minimise a quadratic over the rows' simplices, starting from the solution.");
  const auto bind_projection = [&](auto kernel) {
    module.def("project_rows", kernel, "context"_a, "mask"_a, "whole"_a, "values"_a, WithoutGil(),
               "Project each row, in place, onto the simplex over its entries in the mask.");
  };
  bind_projection(&project_rows<double>);
  bind_projection(&project_rows<float>);
  py::class_<Propagation>(module, "Propagation", "The links of a graph between candidate entries.")
      .def(py::init<Context&, const SparseRows&, MatrixIn<bool>>(), "context"_a, "graph"_a,
           "mask"_a, WithoutGil())
      .def("run", &Propagation::run, "context"_a, "source"_a, "share"_a, "project"_a,
           "max_iterations"_a, "tolerance"_a, "confidences"_a, WithoutGil(),
           "Spread the confidences along the graph, in place.")
      .def("agreement", &Propagation::agreement, "confidences"_a, WithoutGil(), "tr(P' graph P).");
}

}  // namespace ambilearn
