#include "core/bags.hpp"

#include <pybind11/numpy.h>
#include <pybind11/stl.h>

#include "bindings/area.hpp"
#include "core/bag_svm.hpp"
#include "core/hinge_svm.hpp"
#include "core/kmedoids.hpp"

namespace ambilearn {
namespace {

template <class T>
void bind_bags(py::module_& module) {
  module.def("compare_bags", &compare_bags<T>, WithoutGil());
  module.def("self_similarity", &self_similarity<T>, WithoutGil());
  module.def("first_improper_row", &first_improper_row<T>, WithoutGil());
  module.def("kmedoids", &kmedoids<T>, WithoutGil());
}

Convergence solve_records(Context& context, BagKernel& kernel, py::array variables,
                          Vector<Index> pool_offsets, Vector<Index> label_offsets, double coupling,
                          double tolerance, Index max_steps, MatrixOut<double> scores,
                          VectorOut<double> levels) {
  require(variables.itemsize() == sizeof(DualVariable) && (variables.flags() & py::array::c_style),
          "The variables must be contiguous records.");
  const DualProblem problem{static_cast<DualVariable*>(variables.mutable_data()), variables.size(),
                            std::move(pool_offsets), std::move(label_offsets), coupling};
  const py::gil_scoped_release release;
  return solve_dual(context, kernel, problem, tolerance, max_steps, scores, levels);
}

const Area bags([](py::module_& module) {
  py::enum_<BagMeasure>(module, "BagMeasure")
      .value("max", BagMeasure::kMax)
      .value("min", BagMeasure::kMin)
      .value("average", BagMeasure::kAverage)
      .value("gaussian", BagMeasure::kGaussian);
  bind_bags<double>(module);
  bind_bags<float>(module);
  py::class_<BagKernel>(module, "BagKernel")
      .def(py::init<MatrixIn<double>, VectorIn<Index>, VectorIn<double>, VectorIn<double>,
                    std::optional<double>, Index, int>());
  module.def("solve_dual", &solve_records);
  module.def("hinge_svms", &hinge_svms, WithoutGil());
});

}  // namespace
}  // namespace ambilearn
