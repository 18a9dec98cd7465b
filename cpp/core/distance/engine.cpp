#include "core/distance/engine.hpp"

#include <cmath>

namespace ambilearn {

template <class T>
void DistanceEngine<T>::squared_distances(const Queries<T>& queries, Index first, Index count,
                                          T* out, Index out_stride) const {
  // Rounding errors add up like a random walk; this is several standard deviations of it.
  const T noise = (4 + 2 * std::sqrt(T(features()))) * std::numeric_limits<T>::epsilon();
  const LeftOperand<T> left{queries.values.data(), queries.count, features()};
  const T* row_norms = queries.norms.data();
  vectorised([=](auto width) {
    using L = Lanes<T, decltype(width)>;
    for (Index offset = 0; offset < count; offset += kPanelWidth<T>) {
      multiply_panel(width, left, references_.at(0, first + offset), left.row_stride,
                     [=](Index row, Index column, const auto& product) {
                       L::store(out + row * out_stride + offset + column, product);
                     });
    }
    const T* column_norms = norms_.data() + first;
    const Index padded = round_up(count, kPanelWidth<T>);
    for (Index row = 0; row < left.rows; ++row) {
      T* values = out + row * out_stride;
      const T row_norm = row_norms[row];
#pragma omp simd
      for (Index column = 0; column < padded; ++column) {
        const T norms = row_norm + column_norms[column];
        const T distance = norms + values[column];
        values[column] = distance > noise * norms ? distance : T(0);
      }
    }
  });
}

template class DistanceEngine<float>;
template class DistanceEngine<double>;

}  // namespace ambilearn
