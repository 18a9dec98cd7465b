#include "core/cholesky.hpp"

#include "bindings/area.hpp"

namespace ambilearn {
namespace {

const Area cholesky([](py::module_& module) {
  module.attr("solve_block") = kSolveBlock;
  module.def("factor_cholesky", &factor_cholesky, WithoutGil());
  module.def("solve_cholesky", &solve_cholesky, WithoutGil());
  module.def("inverse_diagonal", &inverse_diagonal, WithoutGil());
});

}  // namespace
}  // namespace ambilearn
