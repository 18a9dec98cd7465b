#include "bindings/bindings.hpp"
#include "core/distance/bags.hpp"
#include "core/distance/center_distances.hpp"
#include "core/distance/gaussian.hpp"
#include "core/distance/neighbors.hpp"

namespace ambilearn {
namespace {

template <class In, class Out>
void bind_gaussian(py::module_& module) {
  module.def("gaussian_kernel", &gaussian_kernel<In, Out>, "context"_a, "x"_a, "z"_a, "gamma"_a,
             "lower"_a, "out"_a, WithoutGil(),
             "Write exp(-gamma |x - z|^2) for each pair of rows.");
}

template <class X>
void bind_center_distances(py::module_& module,
                           void (*kernel)(Context&, X, MatrixIn<double>, MatrixOut<double>)) {
  module.def("center_distances", kernel, "context"_a, "x"_a, "centers"_a, "out"_a, WithoutGil(),
             "Write the Euclidean distance from each row to each centre.");
}

template <class T>
void bind_distances(py::module_& module) {
  bind_gaussian<T, double>(module);
  bind_center_distances(module, &center_distances<T>);
  module.def("gaussian_product", &gaussian_product<T>, "context"_a, "x"_a, "z"_a, "gamma"_a,
             "weights"_a, WithoutGil(), "The Gaussian kernel times the weights.");
  module.def("mean_distance", &mean_distance<T>, "context"_a, "x"_a, WithoutGil(),
             "The mean Euclidean distance between different rows.");
  module.def("nearest_neighbors", &nearest_neighbors<T>, "context"_a, "x"_a, "references"_a,
             "skip_self"_a, "indices"_a, "distances"_a, WithoutGil(),
             "Write each row's nearest references, and the distances to them.");
  module.def("compare_bags", &compare_bags<T>, "context"_a, "x"_a, "x_offsets"_a, "z"_a,
             "z_offsets"_a, "symmetric"_a, "measure"_a, "gamma"_a, "out"_a, WithoutGil(),
             "Write the measure of each pair of bags.");
  module.def("self_similarity", &self_similarity<T>, "context"_a, "x"_a, "offsets"_a, "gamma"_a,
             WithoutGil(), "The Gaussian measure of each bag with itself.");
}

}  // namespace

void bind_distance(py::module_& module) {
  py::enum_<BagMeasure>(module, "BagMeasure", "A way to compare two bags.")
      .value("max", BagMeasure::kMax)
      .value("min", BagMeasure::kMin)
      .value("average", BagMeasure::kAverage)
      .value("gaussian", BagMeasure::kGaussian);
  bind_distances<double>(module);
  bind_distances<float>(module);
  bind_gaussian<float, float>(module);
  bind_center_distances<const SparseRows&>(module, &center_distances);
}

}  // namespace ambilearn
