#include "core/coding/neighborhood.hpp"

#include "core/runtime/simd.hpp"

namespace ambilearn {

template <class T>
void Neighborhood::copy(MatrixIn<T> x, Index row, MatrixIn<T> references, const Index* neighbors,
                        bool relative) {
  depth_ = x.cols();
  // Every gathering of dense rows has the same layout, so the padding stays zero.
  values_.resize((count_ + 1) * stride());
  vectorised([&, depth = depth_, shift = double(relative)](auto) {
    double* own = &values_[count_ * stride()];
    std::copy_n(x.row(row).data(), depth, own);
    for (Index i = 0; i < count_; ++i) {
      const T* source = references.row(neighbors[i]).data();
      double* target = &values_[i * stride()];
#pragma omp simd
      for (Index k = 0; k < depth; ++k) target[k] = source[k] - shift * own[k];
    }
  });
}

void Neighborhood::copy(const SparseRows& x, Index row, const SparseRows& references,
                        const Index* neighbors, bool relative) {
  constexpr std::int32_t kUnused = -2, kUsedOnce = -1;
  places_.resize(x.width, kUnused);
  const auto for_each_entry = [&](auto visit) {
    for (Index i = 0; i <= count_; ++i) {
      const SparseRows& rows = i < count_ ? references : x;
      const Index index = i < count_ ? neighbors[i] : row;
      for (Index entry = rows.starts[index]; entry < rows.starts[index + 1]; ++entry) {
        visit(i, places_[rows.columns[entry]], rows.values[entry]);
      }
    }
  };
  depth_ = count_ + 1;
  for_each_entry([&](Index, std::int32_t& place, double) {
    if (place < 0) place = place == kUnused ? kUsedOnce : static_cast<std::int32_t>(depth_++);
  });
  values_.assign((count_ + 1) * stride(), 0);
  auto rows = matrix();
  for_each_entry([&](Index i, std::int32_t place, double value) {
    place == kUsedOnce ? rows(i, i) += value * value : rows(i, place) = value;
  });
  for_each_entry([](Index, std::int32_t& place, double) { place = kUnused; });
  rows.diagonal() = rows.diagonal().cwiseSqrt();
  for (Index i = 0; relative && i < count_; ++i) rows.row(i) -= rows.row(count_);
}

void Neighborhood::gather(const Rows& x, Index row, const Rows& references, const Index* neighbors,
                          Index count, bool relative) {
  count_ = count;
  x.visit_with(references, [&](const auto& rows, const auto& others) {
    copy(rows, row, others, neighbors, relative);
  });
}

}  // namespace ambilearn
