#include "bindings/bindings.hpp"
#include "core/mixture/gates.hpp"

namespace ambilearn {

void bind_mixture(py::module_& module) {
  module.def("improve_gates", &improve_gates, "context"_a, "rows"_a, "precision"_a, "memberships"_a,
             "weights"_a, "logits"_a, "shares"_a, WithoutGil(),
             "Take one Newton step for a chain of logistic regressions, and write its shares.");
}

}  // namespace ambilearn
