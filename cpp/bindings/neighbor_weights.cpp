#include "core/neighbor_weights.hpp"
#include "bindings/area.hpp"
#include "core/propagation.hpp"

namespace ambilearn {
namespace {

const Area neighborhoods([](py::module_& module) {
  module.def("neighbor_weights", &neighbor_weights<double>, WithoutGil());
  module.def("neighbor_weights", &neighbor_weights<float>, WithoutGil());
  py::class_<Propagation>(module, "Propagation")
      .def(py::init<Context&, VectorIn<Index>, VectorIn<Index>, VectorIn<double>, MatrixIn<bool>>(),
           WithoutGil())
      .def("run", &Propagation::run, WithoutGil())
      .def("agreement", &Propagation::agreement, WithoutGil());
});

}  // namespace
}  // namespace ambilearn
