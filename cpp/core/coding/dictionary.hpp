// The atoms that a sparse code is made of, and their inner products.
#pragma once

#include "core/runtime/simd.hpp"

namespace ambilearn {

// The solvers pad their short vectors with zeros, to a multiple of this many values.
constexpr Index kGroup = 8;

// The widest register that holds no more than a group.
template <class T, class Widest>
using GroupLanes = Lanes<T, Width<std::min<int>(Widest::bytes, kGroup * sizeof(T))>>;

// Atoms of length at most 1, in zero-padded rows.
template <class T>
struct Dictionary {
  const T* atoms;
  Index size, depth, stride;
  const T* gram = nullptr;  // all inner products, or null to compute them as needed
  Index gram_stride = 0;

  const T* atom(Index index) const { return atoms + index * stride; }

  // Sets out[i] to the inner product of `vector` with atom chosen[i]. The rest of the last group
  // repeats the last value, here and below.
  void correlate(const T* vector, const std::int32_t* chosen, Index count, T* out) const;
  // Sets out[row * out_stride + i] to the inner product of atoms rows[row] and chosen[i].
  void multiply(const std::int32_t* rows, Index height, const std::int32_t* chosen, Index count,
                T* out, Index out_stride) const;
  // Sets out = atom `index` - sum_i weights[i] * atom chosen[i].
  void subtract(Index index, const std::int32_t* chosen, const T* weights, Index count,
                T* out) const;
};

}  // namespace ambilearn
