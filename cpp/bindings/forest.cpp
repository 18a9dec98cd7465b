#include "core/forest.hpp"

#include "bindings/area.hpp"

namespace ambilearn {
namespace {

const Area forest([](py::module_& module) {
  module.def("find_leaves", &find_leaves, WithoutGil());
});

}  // namespace
}  // namespace ambilearn
