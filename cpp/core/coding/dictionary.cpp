#include "core/coding/dictionary.hpp"

namespace ambilearn {
namespace {

// Calls visit(first, rows) for each group of the chosen rows of a table.
template <class T, class Visit>
AMBILEARN_INLINE inline void for_each_group(const T* table, Index stride,
                                            const std::int32_t* chosen, Index count, Visit visit) {
  for (Index first = 0; first < count; first += kGroup) {
    const T* rows[kGroup];
    if (first + kGroup <= count) {
      for (int i = 0; i < kGroup; ++i) rows[i] = table + chosen[first + i] * stride;
    } else {
      for (int i = 0; i < kGroup; ++i)
        rows[i] = table + chosen[std::min(first + i, count - 1)] * stride;
    }
    visit(first, rows);
  }
}

// The inner products of a vector with a group of rows.
template <class T, class Width>
AMBILEARN_INLINE inline void dot_group(Width, const T* vector, const T* const* rows, Index length,
                                       T* out) {
  using L = GroupLanes<T, Width>;
  typename L::Type sums[kGroup] = {};
  for (Index step = 0; step < length; step += L::count) {
    const auto part = L::load(vector + step);
#pragma GCC unroll 8
    for (int i = 0; i < kGroup; ++i) sums[i] += part * L::load(rows[i] + step);
  }
#pragma GCC unroll 8
  for (int i = 0; i < kGroup; i += L::count) L::store(out + i, L::sum_each(sums + i));
}

}  // namespace

template <class T>
void Dictionary<T>::correlate(const T* vector, const std::int32_t* chosen, Index count,
                              T* out) const {
  vectorised([=, table = atoms, length = stride](auto width) {
    for_each_group(table, length, chosen, count,
                   [&](Index first, const T* const* group)
                       AMBILEARN_INLINE { dot_group(width, vector, group, length, out + first); });
  });
}

template <class T>
void Dictionary<T>::multiply(const std::int32_t* rows, Index height, const std::int32_t* chosen,
                             Index count, T* out, Index out_stride) const {
  if (gram) {
    // Several rows of the table at a time, so that many reads are in flight.
    for_each_group(gram, gram_stride, chosen, count, [&](Index first, const T* const* group) {
      for (Index row = 0; row < height; ++row) {
        for (int i = 0; i < kGroup; ++i) out[row * out_stride + first + i] = group[i][rows[row]];
      }
    });
    return;
  }
  vectorised([=, table = atoms, length = stride](auto width) {
    for_each_group(table, length, chosen, count,
                   [&](Index first, const T* const* group) AMBILEARN_INLINE {
                     for (Index row = 0; row < height; ++row) {
                       dot_group(width, table + rows[row] * length, group, length,
                                 out + row * out_stride + first);
                     }
                   });
  });
}

template <class T>
void Dictionary<T>::subtract(Index index, const std::int32_t* chosen, const T* weights, Index count,
                             T* out) const {
  std::copy_n(atom(index), stride, out);
  vectorised([=, table = atoms, length = stride](auto) {
    add_rows(T(-1), weights, chosen, count, table, length, out);
  });
}

template struct Dictionary<float>;
template struct Dictionary<double>;

}  // namespace ambilearn
