#include "bindings/bindings.hpp"
#include "core/distance/center_distances.hpp"
#include "core/distance/dissimilarity.hpp"
#include "core/distance/gaussian.hpp"
#include "core/distance/landmark_table.hpp"
#include "core/distance/neighbors.hpp"
#include "core/distance/sparse_bags.hpp"

namespace ambilearn {
namespace {

template <class Kernel>
void bind_comparison(py::module_& module, Kernel kernel) {
  module.def("compare_bags", kernel, "context"_a, "x"_a, "x_offsets"_a, "z"_a, "z_offsets"_a,
             "symmetric"_a, "measure"_a, "gamma"_a, "out"_a, WithoutGil(),
             "Write the measure of each pair of bags.");
}

// The kernels that have one version for each form X of their rows.
template <class X>
void bind_form(py::module_& module,
               void (*distances)(Context&, X, MatrixIn<double>, MatrixOut<double>),
               Vector<double> (*similarity)(Context&, X, VectorIn<Index>, double)) {
  module.def("center_distances", distances, "context"_a, "x"_a, "centers"_a, "out"_a, WithoutGil(),
             "Write the Euclidean distance from each row to each centre.");
  module.def("self_similarity", similarity, "context"_a, "x"_a, "offsets"_a, "gamma"_a,
             WithoutGil(), "The Gaussian measure of each bag with itself.");
}

template <class T>
void bind_precision(py::module_& module) {
  module.def("gaussian_kernel", &gaussian_kernel<T>, "context"_a, "x"_a, "z"_a, "gamma"_a,
             "lower"_a, "out"_a, WithoutGil(),
             "Write exp(-gamma |x - z|^2) for each pair of rows.");
  bind_comparison(module, &compare_bags<T>);
  bind_comparison(module, &compare_sparse_bags<T>);
  bind_form<MatrixIn<T>>(module, &center_distances<T>, &self_similarity<T>);
}

}  // namespace

void bind_distance(py::module_& module) {
  py::enum_<BagMeasure>(module, "BagMeasure", "A way to compare two bags.")
      .value("max", BagMeasure::kMax)
      .value("min", BagMeasure::kMin)
      .value("average", BagMeasure::kAverage)
      .value("gaussian", BagMeasure::kGaussian);
  py::enum_<Dissimilarity>(module, "Dissimilarity", "A way to compare two rows.")
      .value("squared", Dissimilarity::kSquared)
      .value("l1", Dissimilarity::kManhattan)
      .value("chi_square", Dissimilarity::kChiSquare);
  bind_precision<double>(module);
  bind_precision<float>(module);
  bind_form<const SparseRows&>(module, &center_distances, &sparse_self_similarity);
  module.def("gaussian_product", &gaussian_product, "context"_a, "x"_a, "z"_a, "gamma"_a,
             "weights"_a, WithoutGil(), "The Gaussian kernel times the weights.");
  module.def("landmark_table", &landmark_table, "context"_a, "x"_a, "z"_a, "shift"_a, "wide"_a,
             "out"_a, WithoutGil(),
             "Write the shifted kernel to the landmarks, and a column of 1.");
  module.def("landmark_moments", &landmark_moments, "context"_a, "x"_a, "z"_a, "shift"_a, "wide"_a,
             "kept"_a, "targets"_a, WithoutGil(), "The transposed targets times that table.");
  module.def("add_landmark_outputs", &add_landmark_outputs, "context"_a, "x"_a, "z"_a, "shift"_a,
             "wide"_a, "kept"_a, "weights"_a, "mask"_a, "out"_a, WithoutGil(),
             "Add that table times the transposed weights, at the entries in the mask.");
  module.def("mean_distance", &mean_distance, "context"_a, "x"_a, WithoutGil(),
             "The mean Euclidean distance between different rows.");
  module.def("nearest_neighbors", &nearest_neighbors, "context"_a, "x"_a, "references"_a,
             "skip_self"_a, "indices"_a, "distances"_a, WithoutGil(),
             "Write each row's nearest references, and the distances to them.");
  module.def("search_cells", &search_cells, "context"_a, "x"_a, "probes"_a, "references"_a,
             "cells"_a, "skip_self"_a, "indices"_a, "distances"_a, WithoutGil(),
             "Write each row's nearest references within the cells that it probes.");
  module.def("dissimilarities", &dissimilarities, "context"_a, "x"_a, "z"_a, "metric"_a, "out"_a,
             WithoutGil(), "Write the metric of each pair of rows.");
  module.def("exponential_kernel", &exponential_kernel, "context"_a, "distances"_a, "gamma"_a,
             "out"_a, WithoutGil(),
             "Write exp(max(-gamma D, -25)). False if D is negative or NaN.");
  module.def("kernel_table", &kernel_table, "context"_a, "x"_a, "z"_a, "metric"_a, "gamma"_a,
             "shift"_a, "out"_a, WithoutGil(), "Write the kernel of a metric, less the shift.");
  module.def("kernel_product", &kernel_product, "context"_a, "x"_a, "z"_a, "metric"_a, "gamma"_a,
             "level"_a, "weights"_a, "out"_a, WithoutGil(),
             "Write the kernel of a metric, less the level, times the weights.");
}

}  // namespace ambilearn
