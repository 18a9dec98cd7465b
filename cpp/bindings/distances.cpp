#include "bindings/area.hpp"
#include "core/gaussian.hpp"
#include "core/neighbors.hpp"

namespace ambilearn {
namespace {

template <class T>
void bind_distances(py::module_& module) {
  module.def("gaussian_kernel", &gaussian_kernel<T, double>, WithoutGil());
  module.def("gaussian_product", &gaussian_product<T>, WithoutGil());
  module.def("mean_distance", &mean_distance<T>, WithoutGil());
  module.def("nearest_neighbors", &nearest_neighbors<T>, WithoutGil());
}

const Area distances([](py::module_& module) {
  bind_distances<double>(module);
  bind_distances<float>(module);
  module.def("gaussian_kernel", &gaussian_kernel<float, float>, WithoutGil());
});

}  // namespace
}  // namespace ambilearn
