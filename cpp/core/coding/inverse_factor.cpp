#include "core/coding/inverse_factor.hpp"

#include <algorithm>

#include "core/runtime/simd.hpp"

namespace ambilearn {
namespace {

// Closes the gap at `index`, keeping the padding zero, and returns what stood there.
double take_out(double* values, Index index, Index size) {
  const double taken = values[index];
  std::copy(values + index + 1, values + size, values + index);
  values[size - 1] = 0;
  return taken;
}

}  // namespace

double InverseFactor::solve(const double* in, double* out) const {
  std::fill_n(out, padded_size(), 0.0);
  return vectorised([=, size = size_, values = values_.data()](auto width) {
    using L = Lanes<double, decltype(width)>;
    double total = 0;
    for (Index first = 0; first < size; first += kGroup) {
      const double* group = values + offset(first);
      const Index rows = first + kGroup;
      typename L::Type sums[kGroup] = {};
      for (Index row = 0; row < rows; row += L::count) {
        const auto part = L::load(in + row);
#pragma GCC unroll 8
        for (int i = 0; i < kGroup; ++i) sums[i] += part * L::load(group + i * rows + row);
      }
      double factors[kGroup];
#pragma GCC unroll 8
      for (int i = 0; i < kGroup; ++i) {
        factors[i] = L::sum(sums[i]);
        total += factors[i] * factors[i];
      }
      for (Index row = 0; row < rows; row += L::count) {
        auto part = L::load(out + row);
#pragma GCC unroll 8
        for (int i = 0; i < kGroup; ++i) part += factors[i] * L::load(group + i * rows + row);
        L::store(out + row, part);
      }
    }
    return total;
  });
}

void InverseFactor::append(const double* solved, double pivot) {
  values_.resize(offset(length(size_)), 0.0);
  double* column = &values_[offset(size_)];
  const double scale = 1 / std::sqrt(pivot);
  for (Index row = 0; row < size_; ++row) column[row] = -scale * solved[row];
  column[size_++] = scale;
}

double InverseFactor::remove(Index row, double* solved) {
  removed_.resize(size_);
  for (Index column = row; column < size_; ++column) {
    removed_[column] = take_out(&values_[offset(column)], row, column + 1);
  }
  carry_.assign(padded_size(), 0.0);
  std::copy_n(&values_[offset(row)], row, carry_.data());
  const double lost = take_out(solved, row, size_);
  --size_;

  // Givens rotations gather the removed row into one column, which is then thrown away.
  return vectorised([=, size = size_, values = values_.data(), carry = carry_.data(),
                     removed = removed_.data()](auto width) {
    using L = Lanes<double, decltype(width)>;
    double gathered = removed[row], squares = gathered * gathered;
    for (Index column = row; column < size; ++column) {
      const double entry = removed[column + 1];
      squares += entry * entry;
      const double radius = std::sqrt(squares), sine = entry / radius, cosine = gathered / radius;
      gathered = radius;
      const double* source = values + offset(column + 1);
      double* target = values + offset(column);
      for (Index i = 0; i < length(column); i += L::count) {
        const auto kept = L::load(carry + i), next = L::load(source + i);
        L::store(target + i, sine * kept - cosine * next);
        L::store(carry + i, cosine * kept + sine * next);
      }
    }
    std::fill_n(values + offset(size), length(size), 0.0);
    const double share = lost / gathered;
#pragma omp simd
    for (Index i = 0; i < size; ++i) solved[i] -= share * carry[i];
    return share * share;
  });
}

}  // namespace ambilearn
