#include "bindings/bindings.hpp"
#include "core/cluster/kmeans.hpp"
#include "core/cluster/kmedoids.hpp"

namespace ambilearn {
namespace {

template <class X>
void bind_kmeans(py::module_& module, KMeansResult (*kernel)(Context&, X, const KMeansSettings&)) {
  module.def("kmeans", kernel, "context"_a, "x"_a, "settings"_a, WithoutGil(),
             "Cluster the rows around their means.");
}

template <class T>
void bind_dense_clusters(py::module_& module) {
  bind_kmeans(module, &kmeans<T>);
  module.def("first_improper_row", &first_improper_row<T>, "context"_a, "distances"_a, "slack"_a,
             WithoutGil(), "The first row that no distance matrix could have, or -1.");
  module.def("kmedoids", &kmedoids<T>, "context"_a, "distances"_a, "max_passes"_a, "medoids"_a,
             "labels"_a, WithoutGil(), "Improve the medoids in place, and write the labels.");
}

}  // namespace

void bind_cluster(py::module_& module) {
  py::class_<KMeansSettings>(module, "KMeansSettings", "How k-means starts and stops.")
      .def(py::init<Index, std::uint64_t, Index, double, Vector<Index>>(), "clusters"_a, "seed"_a,
           "max_rounds"_a, "tolerance"_a, "first_rows"_a);
  py::class_<KMeansResult>(module, "KMeansResult", "The clusters that k-means found.")
      .def_readonly("centers", &KMeansResult::centers)
      .def_readonly("labels", &KMeansResult::labels)
      .def_readonly("inertia", &KMeansResult::inertia)
      .def_readonly("status", &KMeansResult::status);
  bind_dense_clusters<double>(module);
  bind_dense_clusters<float>(module);
  bind_kmeans<const SparseRows&>(module, &kmeans);
}

}  // namespace ambilearn
