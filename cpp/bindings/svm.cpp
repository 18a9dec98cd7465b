#include "bindings/bindings.hpp"
#include "core/svm/bag_svm.hpp"
#include "core/svm/hinge_svm.hpp"
#include "core/svm/kernel_svm.hpp"
#include "core/svm/linear_svm.hpp"

namespace ambilearn {
namespace {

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

}  // namespace

void bind_svm(py::module_& module) {
  py::class_<BagKernel>(module, "BagKernel", "A cached kernel between instances and bags.")
      .def(py::init<MatrixIn<double>, VectorIn<Index>, VectorIn<double>, VectorIn<double>,
                    std::optional<double>, MatrixOut<float>, int>(),
           "instances"_a, "offsets"_a, "bag_factors"_a, "diagonal"_a, "gamma"_a, "store"_a,
           "threads"_a, py::keep_alive<1, 7>());
  module.attr("least_cached_rows") = BagKernel::kLeastRows;
  module.def("solve_dual", &solve_records, "context"_a, "kernel"_a, "variables"_a, "pool_offsets"_a,
             "label_offsets"_a, "coupling"_a, "tolerance"_a, "max_steps"_a, "scores"_a, "levels"_a,
             "Solve the dual of a machine on bags, improving the variables and scores in place.");
  module.def("hinge_svms", &hinge_svms, "context"_a, "x"_a, "signed_costs"_a, "tolerance"_a,
             "max_passes"_a, "duals"_a, "weights"_a, WithoutGil(),
             "Fit linear machines with no bias, by coordinate descent from the given duals.");
  module.def("kernel_svm", &kernel_svm, "context"_a, "kernel"_a, "signs"_a, "cost"_a, "tolerance"_a,
             "max_steps"_a, "weights"_a, WithoutGil(),
             "Fit a machine on a stored kernel. The last of the weights is the bias.");
  module.def("linear_svms", &linear_svms, "context"_a, "x"_a, "signs"_a, "cost"_a, "tolerances"_a,
             "max_steps"_a, "models"_a, WithoutGil(),
             "Fit a linear machine with a free bias for each row of signs.");
}

}  // namespace ambilearn
