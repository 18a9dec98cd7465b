#include "bindings/bindings.hpp"

PYBIND11_MODULE(_core, module) {
  using namespace ambilearn;
  module.doc() = "The native core. Call it through ambilearn.ops.";
  // A class comes before the functions that take it.
  bind_runtime(module);
  bind_linalg(module);
  bind_distance(module);
  bind_coding(module);
  bind_simplex(module);
  bind_cluster(module);
  bind_mixture(module);
  bind_svm(module);
  bind_trees(module);
  bind_votes(module);
}
