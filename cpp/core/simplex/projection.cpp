#include "core/simplex/projection.hpp"

#include <numeric>

namespace ambilearn {

template <class T>
void project_rows(Context& context, MatrixIn<bool> mask, MatrixIn<bool> whole,
                  MatrixOut<T> values) {
  const Index rows = mask.rows(), labels = mask.cols(), runs = whole.cols();
  require(values.rows() == rows && whole.rows() == rows && values.cols() == runs * labels,
          "The values and the masks differ in shape.");
  constexpr Index kBlock = 256;
  std::vector<Index> all(labels);
  std::iota(all.begin(), all.end(), 0);
  context.parallel_for(block_count(rows, kBlock), [&](Index block, int) {
    std::vector<double> kept(labels);
    std::vector<Index> masked(labels);
    for (Index row = block * kBlock; row < std::min(rows, (block + 1) * kBlock); ++row) {
      Index n_masked = 0;
      for (Index label = 0; label < labels; ++label) {
        masked[n_masked] = label;
        n_masked += mask(row, label);
      }
      for (Index run = 0; run < runs; ++run) {
        const Index* columns = whole(row, run) ? all.data() : masked.data();
        const Index count = whole(row, run) ? labels : n_masked;
        T* own = values.row(row).data() + run * labels;
        for (Index i = 0; i < count; ++i) kept[i] = own[columns[i]];
        project_onto_simplex(kept.data(), count);
        std::fill_n(own, labels, T(0));
        for (Index i = 0; i < count; ++i) own[columns[i]] = static_cast<T>(kept[i]);
      }
    }
  });
}

template void project_rows<float>(Context&, MatrixIn<bool>, MatrixIn<bool>, MatrixOut<float>);
template void project_rows<double>(Context&, MatrixIn<bool>, MatrixIn<bool>, MatrixOut<double>);

}  // namespace ambilearn
