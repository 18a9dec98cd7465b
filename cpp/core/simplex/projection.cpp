#include "core/simplex/projection.hpp"

namespace ambilearn {

void project_rows(Context& context, MatrixIn<double> values, MatrixIn<bool> mask,
                  MatrixOut<double> out) {
  const Index rows = values.rows(), labels = values.cols();
  require(
      mask.rows() == rows && mask.cols() == labels && out.rows() == rows && out.cols() == labels,
      "The values and the mask differ in shape.");
  constexpr Index kBlock = 512;
  context.parallel_for(block_count(rows, kBlock), [&](Index block, int) {
    std::vector<double> kept(labels);
    std::vector<Index> columns(labels);
    for (Index row = block * kBlock; row < std::min(rows, (block + 1) * kBlock); ++row) {
      Index count = 0;
      for (Index label = 0; label < labels; ++label) {
        columns[count] = label;
        count += mask(row, label);
      }
      for (Index i = 0; i < count; ++i) kept[i] = values(row, columns[i]);
      project_onto_simplex(kept.data(), count);
      out.row(row).setZero();
      for (Index i = 0; i < count; ++i) out(row, columns[i]) = kept[i];
    }
  });
}

}  // namespace ambilearn
