// A product that reads and writes only each row's candidates.
#pragma once

#include "core/runtime/parallel.hpp"

namespace ambilearn {

// out = matrix * (values less their columns' means), at the open entries, and zero elsewhere.
// `values` and `out` hold several runs side by side, each as wide as `mask`. In a run, the rows
// that `whole` marks (rows x runs) are open throughout, and the others where `mask` is. `values`
// counts as zero where it is not open.
void masked_product(Context& context, MatrixIn<float> matrix, MatrixIn<float> values,
                    MatrixIn<bool> mask, MatrixIn<bool> whole, MatrixOut<float> out);

}  // namespace ambilearn
