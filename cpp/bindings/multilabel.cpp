#include "bindings/area.hpp"
#include "core/kmeans.hpp"
#include "core/linear_svm.hpp"

namespace ambilearn {
namespace {

template <class T>
void bind_precision(py::module_& module) {
  module.def("kmeans", &kmeans<T>, WithoutGil());
  module.def("center_distances", &center_distances<T>, WithoutGil());
}

// A sparse matrix arrives as its three arrays and its width.
KMeansResult sparse_kmeans(Context& context, VectorIn<Index> starts, VectorIn<Index> columns,
                           VectorIn<double> values, Index width, const KMeansSettings& settings) {
  return kmeans(context, SparseRows(starts, columns, values, width), settings);
}

void sparse_center_distances(Context& context, VectorIn<Index> starts, VectorIn<Index> columns,
                             VectorIn<double> values, Index width, MatrixIn<double> centers,
                             MatrixOut<double> out) {
  center_distances(context, SparseRows(starts, columns, values, width), centers, out);
}

const Area multilabel([](py::module_& module) {
  py::class_<KMeansSettings>(module, "KMeansSettings")
      .def(py::init<Index, std::uint64_t, Index, double, Vector<Index>>());
  py::class_<KMeansResult>(module, "KMeansResult")
      .def_readonly("centers", &KMeansResult::centers)
      .def_readonly("labels", &KMeansResult::labels)
      .def_readonly("inertia", &KMeansResult::inertia)
      .def_readonly("status", &KMeansResult::status);
  bind_precision<double>(module);
  bind_precision<float>(module);
  module.def("kmeans", &sparse_kmeans, WithoutGil());
  module.def("center_distances", &sparse_center_distances, WithoutGil());
  module.def("linear_svms", &linear_svms, WithoutGil());
});

}  // namespace
}  // namespace ambilearn
