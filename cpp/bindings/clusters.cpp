#include "bindings/area.hpp"
#include "core/kmeans.hpp"
#include "core/linear_svm.hpp"

namespace ambilearn {
namespace {

template <class T>
void bind_clusters(py::module_& module) {
  module.def("kmeans", &kmeans<T>, WithoutGil());
  module.def("center_distances", &center_distances<T>, WithoutGil());
}

const Area clusters([](py::module_& module) {
  py::class_<KMeansSettings>(module, "KMeansSettings")
      .def(py::init<Index, std::uint64_t, Index, double, Vector<Index>>());
  py::class_<KMeansResult>(module, "KMeansResult")
      .def_readonly("centers", &KMeansResult::centers)
      .def_readonly("labels", &KMeansResult::labels)
      .def_readonly("inertia", &KMeansResult::inertia)
      .def_readonly("status", &KMeansResult::status);
  bind_clusters<double>(module);
  bind_clusters<float>(module);
  module.def(
      "kmeans",
      static_cast<KMeansResult (*)(Context&, const SparseRows&, const KMeansSettings&)>(&kmeans),
      WithoutGil());
  module.def(
      "center_distances",
      static_cast<void (*)(Context&, const SparseRows&, MatrixIn<double>, MatrixOut<double>)>(
          &center_distances),
      WithoutGil());
  module.def("linear_svms", &linear_svms, WithoutGil());
});

}  // namespace
}  // namespace ambilearn
