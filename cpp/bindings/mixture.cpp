#include "bindings/bindings.hpp"
#include "core/mixture/gates.hpp"
#include "core/mixture/marginal.hpp"

namespace ambilearn {

void bind_mixture(py::module_& module) {
  module.def("improve_gates", &improve_gates, "context"_a, "rows"_a, "precision"_a, "memberships"_a,
             "weights"_a, "logits"_a, "shares"_a, WithoutGil(),
             "Take one Newton step for a chain of logistic regressions, and write its shares.");
  module.def("marginal_loss", &marginal_loss, "context"_a, "logits"_a, "logs"_a, "slopes"_a,
             WithoutGil(), "Minus the log likelihood of partly seen classes; writes its gradient.");
}

}  // namespace ambilearn
