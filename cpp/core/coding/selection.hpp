// Picks and orders atoms by their values. These run in vectors and hardly branch, since the
// processor could not predict the branches of a sort or a scan.
#pragma once

#include <cmath>
#include <cstring>

#include "core/runtime/matrix.hpp"

namespace ambilearn {

// The bits of a magnitude, which sort as it does. NaN counts as zero.
inline std::int32_t magnitude_bits(float value) {
  const float size = std::abs(value) > 0 ? std::abs(value) : 0;
  std::int32_t bits;
  std::memcpy(&bits, &size, sizeof bits);
  return bits;
}

// The least mask of low bits that can hold `value`.
inline std::int32_t low_bits_for(Index value) {
  std::int32_t mask = 1;
  while (mask < value) mask = 2 * mask + 1;
  return mask;
}

// Place i belongs to bucket i % buckets. Writes the place of the largest magnitude in each bucket,
// if it is above `floor`, and returns how many it wrote. Only the leading digits are compared.
Index bucket_leaders(const float* values, Index count, Index buckets, float floor,
                     std::int32_t* places);

// Writes the places where |values| > threshold, in order, and returns how many there are. `places`
// needs room for count + 4.
template <class T>
Index places_above(const T* values, Index count, T threshold, std::int32_t* places);

// The place of each key in ascending order. The keys must differ. This compares all pairs, which
// for the atoms of a code is still far less work than finding them.
std::vector<std::int32_t> ranks_of(const std::vector<std::int32_t>& keys);

}  // namespace ambilearn
