#include "core/coding/inverse_factor.hpp"

#include <algorithm>

namespace ambilearn {

template <class T>
T InverseFactor<T>::solve(const T* in, T* out) const {
  std::fill_n(out + padded_size() - kGroup, kGroup, T(0));
  return vectorised([=, size = size_, values = values_.data()](auto width) {
    using L = GroupLanes<T, decltype(width)>;
    typename L::Type total{};
    for (Index first = 0; first < size; first += kGroup) {
      const T* group = values + offset(first);
      const Index rows = first + kGroup;
      typename L::Type sums[kGroup] = {};
      for (Index row = 0; row < rows; row += L::count) {
        const auto part = L::load(in + row);
#pragma GCC unroll 8
        for (int i = 0; i < kGroup; ++i) sums[i] += part * L::load(group + i * rows + row);
      }
      T factors[kGroup];
#pragma GCC unroll 8
      for (int i = 0; i < kGroup; i += L::count) {
        const auto part = L::sum_each(sums + i);
        L::store(factors + i, part);
        total += part * part;
        L::store(out + first + i, typename L::Type{});
      }
      for (Index row = 0; row < rows; row += L::count) {
        const auto term = [&](int i) { return factors[i] * L::load(group + i * rows + row); };
        const auto low = term(0) + term(1) + term(2) + term(3);
        L::store(out + row, L::load(out + row) + term(4) + term(5) + term(6) + term(7) + low);
      }
    }
    return L::sum(total);
  });
}

template <class T>
void InverseFactor<T>::append(const T* solved, T pivot) {
  if (size_ % kGroup == 0) {
    // `remove` reads one value past a column.
    const std::size_t end = offset(size_ + kGroup);
    if (values_.size() <= end) values_.resize(end + 1);
    std::fill(&values_[offset(size_)], &values_[end] + 1, T(0));
  }
  T* column = &values_[offset(size_)];
  const T scale = 1 / std::sqrt(pivot);
  vectorised([=, rows = length(size_)](auto width) {
    using L = GroupLanes<T, decltype(width)>;
    for (Index row = 0; row < rows; row += L::count) {
      L::store(column + row, -scale * L::load(solved + row));
    }
  });
  column[size_++] = scale;
}

template <class T>
T InverseFactor<T>::remove(Index row, T* solved) {
  carry_.assign(padded_size(), T(0));
  std::copy_n(&values_[offset(row)], row, carry_.data());
  const T lost = solved[row];
  std::copy(solved + row + 1, solved + size_, solved + row);
  solved[--size_] = 0;

  // Givens rotations gather the removed row into one column, which is then thrown away.
  return vectorised([=, size = size_, values = values_.data(), carry = carry_.data()](auto width) {
    using L = GroupLanes<T, decltype(width)>;
    // Ones and zeros that pick the first lanes of a register.
    static constexpr T kSteps[2 * kGroup] = {1, 1, 1, 1, 1, 1, 1, 1};
    const auto first_lanes = [](Index count) { return L::load(kSteps + kGroup - count); };
    const Index gap = row - row % L::count;
    const auto before = first_lanes(row - gap);
    T gathered = values[offset(row) + row], squares = gathered * gathered;
    for (Index column = row; column < size; ++column) {
      const T* source = values + offset(column + 1);
      T* target = values + offset(column);
      const T entry = source[row];
      squares += entry * entry;
      const T radius = std::sqrt(squares), sine = entry / radius, cosine = gathered / radius;
      gathered = radius;
      const auto rotate = [&](Index i, const auto& next) {
        const auto kept = L::load(carry + i);
        L::store(target + i, sine * kept - cosine * next);
        L::store(carry + i, cosine * kept + sine * next);
      };
      // Entries below the removed row move up by one on the way.
      const Index last = column - column % L::count;
      for (Index i = 0; i < gap; i += L::count) rotate(i, L::load(source + i));
      auto next = before * L::load(source + gap) + (1 - before) * L::load(source + gap + 1);
      for (Index i = gap; i < last; i += L::count) {
        rotate(i, next);
        next = L::load(source + i + L::count + 1);
      }
      rotate(last, next * first_lanes(column - last + 1));
    }
    std::fill_n(values + offset(size), length(size), T(0));
    const T share = lost / gathered;
    for (Index i = 0; i < size; i += L::count) {
      L::store(solved + i, L::load(solved + i) - share * L::load(carry + i));
    }
    return share * share;
  });
}

template class InverseFactor<float>;
template class InverseFactor<double>;

}  // namespace ambilearn
