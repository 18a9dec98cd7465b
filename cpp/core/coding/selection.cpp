#include "core/coding/selection.hpp"

#include <array>

#include "core/coding/dictionary.hpp"

namespace ambilearn {
namespace {

constexpr int kWord = 32;
constexpr auto kBits = [] {
  std::array<std::uint32_t, kWord> bits{};
  for (int i = 0; i < kWord; ++i) bits[i] = 1u << i;
  return bits;
}();

}  // namespace

Index bucket_leaders(const float* values, Index count, Index buckets, float floor,
                     std::int32_t* places) {
  // A value's last bits give way to its turn in the bucket, so that one maximum yields both.
  const std::int32_t turn_bits = low_bits_for(count / buckets);
  return vectorised([=](auto) {
    std::fill_n(places, buckets, 0);
    std::int32_t turn = 0;
    for (Index first = 0; first < count; first += buckets, ++turn) {
      const Index end = std::min(buckets, count - first);
#pragma omp simd
      for (Index i = 0; i < end; ++i) {
        const std::int32_t key = (magnitude_bits(values[first + i]) & ~turn_bits) | turn;
        places[i] = places[i] > key ? places[i] : key;
      }
    }
    const std::int32_t least = magnitude_bits(floor) | turn_bits;
    Index found = 0;
    for (Index bucket = 0; bucket < buckets; ++bucket) {
      const std::int32_t key = places[bucket];
      places[found] = static_cast<std::int32_t>((key & turn_bits) * buckets + bucket);
      found += key > least;
    }
    return found;
  });
}

template <class T>
Index places_above(const T* values, Index count, T threshold, std::int32_t* places) {
  return vectorised([=](auto width) {
    using L = GroupLanes<std::uint32_t, decltype(width)>;
    Index found = 0, first = 0;
    while (first + kWord <= count) {
      // A bit for each value, in as many words as a register holds.
      const Index words = std::min<Index>(L::count, (count - first) / kWord);
      typename L::Type parts[L::count] = {};
      for (Index word = 0; word < words; ++word) {
        std::uint32_t bits[kWord];
#pragma omp simd
        for (int i = 0; i < kWord; ++i) {
          bits[i] =
              kBits[i] & -std::uint32_t{std::abs(values[first + word * kWord + i]) > threshold};
        }
        for (int i = 0; i < kWord; i += L::count) parts[word] += L::load(bits + i);
      }
      std::uint32_t masks[L::count];
      L::store(masks, L::sum_each(parts));
      for (Index word = 0; word < words; word += 2) {
        std::uint64_t hits = masks[word] | std::uint64_t{masks[word + 1]} << kWord;
        std::int32_t* next = places + found;
        found += __builtin_popcountll(hits);
        // Four at a time, whether there are four or not: the next word overwrites the excess.
        do {
          for (int i = 0; i < 4; ++i, hits &= hits - 1) {
            *next++ = static_cast<std::int32_t>(first + word * kWord +
                                                __builtin_ctzll(hits | 1ull << 63));
          }
        } while (hits != 0);
      }
      first += words * kWord;
    }
    for (; first < count; ++first) {
      places[found] = static_cast<std::int32_t>(first);
      found += std::abs(values[first]) > threshold;
    }
    return found;
  });
}

template Index places_above(const float*, Index, float, std::int32_t*);
template Index places_above(const double*, Index, double, std::int32_t*);

std::vector<std::int32_t> ranks_of(const std::vector<std::int32_t>& keys) {
  constexpr Index kChunk = 32;
  const Index count = keys.size();
  std::vector<std::int32_t> ranks(round_up(count, kChunk));
  std::copy(keys.begin(), keys.end(), ranks.begin());
  vectorised([=, all = keys.data(), places = ranks.data()](auto) {
    for (Index first = 0; first < count; first += kChunk) {
      std::int32_t smaller[kChunk] = {};
      for (Index other = 0; other < count; ++other) {
#pragma omp simd
        for (Index i = 0; i < kChunk; ++i) smaller[i] += all[other] < places[first + i];
      }
      std::copy_n(smaller, kChunk, places + first);
    }
  });
  ranks.resize(count);
  return ranks;
}

}  // namespace ambilearn
