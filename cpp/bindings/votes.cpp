#include "bindings/bindings.hpp"
#include "core/votes/pass.hpp"

namespace ambilearn {

void bind_votes(py::module_& module) {
  module.def("sum_votes", &sum_votes, "context"_a, "starts"_a, "sources"_a, "choices"_a, "cells"_a,
             "known"_a, "members"_a, "log_table"_a, "scales"_a, "log_priors"_a, "smoothing"_a,
             "anchor"_a, "counts"_a, "seen"_a, "right"_a, "total"_a, WithoutGil(),
             "Add each row's posterior to the sums of its votes; return the log likelihood.");
}

}  // namespace ambilearn
