#include "core/cluster/kmedoids.hpp"

#include <algorithm>
#include <cmath>
#include <limits>
#include <numeric>

#include "core/runtime/simd.hpp"

namespace ambilearn {
namespace {

// Candidates are screened a batch at a time, in parallel; the few that promise a gain are then
// priced again and swapped in one by one. Fixed sizes keep the result the same on any threads.
constexpr Index kBatch = 2048, kTask = 32;

// Calls visit(i) for each i in [0, count) that passes `test`, which is evaluated on whole vectors.
template <class Test, class Visit>
void for_each_hit(Index count, Test test, Visit visit) {
  constexpr Index kChunk = 64;
  Index first = 0;
  for (; first + kChunk <= count; first += kChunk) {
    std::uint64_t hits = 0;
#pragma omp simd reduction(| : hits)
    for (Index i = 0; i < kChunk; ++i) hits |= std::uint64_t{test(first + i)} << i;
    for (; hits != 0; hits &= hits - 1) visit(first + __builtin_ctzll(hits));
  }
  for (; first < count; ++first) {
    if (test(first)) visit(first);
  }
}

template <class T>
AMBILEARN_INLINE Index first_least(const T* values, Index count) {
  constexpr Index kChunk = 32;
  T lanes[kChunk];
  std::fill_n(lanes, kChunk, values[0]);
  Index i = 0;
  for (; i + kChunk <= count; i += kChunk) {
#pragma omp simd
    for (Index k = 0; k < kChunk; ++k)
      lanes[k] = values[i + k] < lanes[k] ? values[i + k] : lanes[k];
  }
  T least = values[0];
  for (; i < count; ++i) least = std::min(least, values[i]);
  for (Index half = kChunk / 2; half > 0; half /= 2) {
#pragma omp simd
    for (Index k = 0; k < half; ++k)
      lanes[k] = lanes[k + half] < lanes[k] ? lanes[k + half] : lanes[k];
  }
  least = std::min(least, lanes[0]);
  Index first = count - 1;
#pragma omp simd reduction(min : first)
  for (Index k = 0; k < count; ++k) first = std::min(first, values[k] == least ? k : count);
  return first;
}

struct Swap {
  Index slot;
  double change;
};

// Two or more medoids, and each point's two nearest.
template <class T>
class Clustering {
 public:
  Clustering(Context& context, MatrixIn<T> distances, VectorOut<Index>& medoids)
      : distances_(distances),
        medoids_(medoids),
        size_(distances.rows()),
        nearest_(size_),
        second_(size_),
        near_(size_),
        far_(size_),
        removal_(medoids.size()) {
    context.parallel_for(block_count(size_, kTask), [&](Index task, int) {
      const Index end = std::min(size_, (task + 1) * kTask);
      vectorised([&](auto) {
        for (Index point = task * kTask; point < end; ++point) assign(point);
      });
    });
  }

  // Returns the loss, and clears the rounding that `swap` has left in the costs of removal.
  double refresh() {
    std::fill(removal_.begin(), removal_.end(), 0);
    for (Index point = 0; point < size_; ++point) removal_[nearest_[point]] += margin(point);
    return std::accumulate(near_.begin(), near_.end(), 0.0);
  }

  T near(Index point) const { return near_[point]; }

  // The best swap that brings `candidate` in. Only points closer to it than to their second
  // medoid matter, which for many medoids are few.
  Swap price(Index candidate, Buffer<double>& scratch) const {
    std::copy(removal_.begin(), removal_.end(), scratch.begin());
    return vectorised([&](auto) {
      const T *row = distances_.row(candidate).data(), *far = far_.data();
      double* changes = scratch.data();
      double shared = 0;
      for_each_hit(
          size_, [=](Index point) { return row[point] < far[point]; },
          [&](Index point) {
            const double distance = row[point], near = near_[point];
            shared += std::min(distance - near, 0.0);
            changes[nearest_[point]] += std::max(distance, near) - far[point];
          });
      const Index slot = first_least(changes, medoids_.size());
      return Swap{slot, shared + changes[slot]};
    });
  }

  void swap(Index slot, Index candidate) {
    medoids_[slot] = candidate;
    vectorised([&](auto) {
      const T *row = distances_.row(candidate).data(), *far = far_.data();
      const Index *nearest = nearest_.data(), *second = second_.data();
      const auto affected = [=](Index point) -> bool {
        return (row[point] < far[point]) | (nearest[point] == slot) | (second[point] == slot);
      };
      for_each_hit(size_, affected, [&](Index point) AMBILEARN_INLINE {
        removal_[nearest_[point]] -= margin(point);
        if (row[point] >= far_[point]) {
          assign(point);
        } else {
          if (nearest_[point] == slot) {
            nearest_[point] = second_[point];
            near_[point] = far_[point];
          }
          insert(point, slot, row[point]);
        }
        removal_[nearest_[point]] += margin(point);
      });
    });
  }

 private:
  double margin(Index point) const { return double{far_[point]} - near_[point]; }

  // Makes `slot` the point's nearest or second medoid, in place of the second.
  void insert(Index point, Index slot, T distance) {
    second_[point] = slot;
    far_[point] = distance;
    if (distance < near_[point]) {
      std::swap(nearest_[point], second_[point]);
      std::swap(near_[point], far_[point]);
    }
  }

  AMBILEARN_INLINE void assign(Index point) {
    const T* row = distances_.row(point).data();
    near_[point] = far_[point] = std::numeric_limits<T>::infinity();
    // Gathered first, so that the reads, which miss the cache, wait for memory together.
    constexpr Index kChunk = 512;
    T gathered[kChunk];
    for (Index first = 0; first < medoids_.size(); first += kChunk) {
      const Index count = std::min(kChunk, medoids_.size() - first), *medoids = &medoids_[first];
      for (Index i = 0; i < count; ++i) gathered[i] = row[medoids[i]];
      for (Index turn = 0; turn < std::min<Index>(2, count); ++turn) {
        const Index i = first_least(gathered, count);
        if (gathered[i] < far_[point]) insert(point, first + i, gathered[i]);
        gathered[i] = std::numeric_limits<T>::infinity();
      }
    }
    // Read as `price` reads them, in case the matrix is symmetric only to rounding.
    near_[point] = distances_(medoids_[nearest_[point]], point);
    far_[point] = distances_(medoids_[second_[point]], point);
  }

  MatrixIn<T> distances_;
  VectorOut<Index>& medoids_;
  Index size_;
  Buffer<Index> nearest_, second_;
  Buffer<T> near_, far_;
  std::vector<double> removal_;  // the rise of the loss if a medoid went without replacement
};

template <class T>
Convergence improve(Context& context, MatrixIn<T> distances, Index max_passes,
                    VectorOut<Index>& medoids) {
  const Index size = distances.rows(), batches = block_count(size, kBatch);
  Clustering<T> clustering(context, distances, medoids);
  std::vector<char> is_medoid(size, false);
  for (const Index medoid : medoids) is_medoid[medoid] = true;
  std::vector<Buffer<double>> scratch(context.threads(), Buffer<double>(medoids.size()));
  std::vector<std::pair<double, Index>> offers(kBatch);
  std::vector<T> before(kBatch);

  Convergence status{false, 0, 0};
  for (Index quiet_batches = 0; status.iterations < max_passes;) {
    ++status.iterations;
    status.residual = 0;
    const double threshold = -1e-12 * clustering.refresh();
    // At a loss of zero, any gain that a swap seems to offer is rounding.
    if (threshold == 0) return {true, status.iterations, 0};
    for (Index first = 0; first < size; first += kBatch) {
      const Index count = std::min(kBatch, size - first);
      context.parallel_for(block_count(count, kTask), [&](Index task, int thread) {
        for (Index i = task * kTask; i < std::min(count, (task + 1) * kTask); ++i) {
          const Index point = first + i;
          offers[i] = {is_medoid[point] ? 0 : clustering.price(point, scratch[thread]).change,
                       point};
        }
      });
      // Taking the best offers first makes many of the lesser swaps unnecessary.
      const auto end = std::partition(offers.begin(), offers.begin() + count,
                                      [&](const auto& offer) { return offer.first < threshold; });
      std::sort(offers.begin(), end);
      for (Index i = 0; i < count; ++i) before[i] = clustering.near(first + i);
      ++quiet_batches;
      for (auto offer = offers.begin(); offer != end; ++offer) {
        // A point that has just got a closer medoid has little left to offer; it waits a pass.
        if (clustering.near(offer->second) < before[offer->second - first]) continue;
        const Swap swap = clustering.price(offer->second, scratch[0]);
        if (swap.change >= threshold) continue;
        is_medoid[medoids[swap.slot]] = false;
        is_medoid[offer->second] = true;
        clustering.swap(swap.slot, offer->second);
        status.residual -= swap.change;
        quiet_batches = 0;
      }
      if (quiet_batches >= batches) return {true, status.iterations, 0};
    }
  }
  return status;
}

}  // namespace

template <class T>
Index first_improper_row(Context& context, MatrixIn<T> distances, double slack) {
  require(distances.rows() == distances.cols(), "The distances must be square.");
  constexpr Index kStrip = 32;
  const Index size = distances.rows(), stride = distances.outerStride();
  std::vector<Index> found(block_count(size, kStrip), size);
  context.parallel_for(found.size(), [&](Index task, int) {
    const Index first = task * kStrip, count = std::min(kStrip, size - first);
    const T *data = distances.data(), most = static_cast<T>(slack);
    // NaN and infinity fail the first comparison.
    const auto proper = [=](T a, T b) -> bool {
      return (std::abs(a - b) <= most) & (a >= 0) & (b >= 0);
    };
    const bool sound = vectorised([=](auto) {
      Index faults = 0;
      for (Index j = first; j < size; ++j) {
        const T *row = data + j * stride + first, *column = data + first * stride + j;
        for (Index i = 0; j + 8 < size && i < count; i += 8)
          __builtin_prefetch(row + 8 * stride + i);
#pragma omp simd reduction(+ : faults)
        for (Index i = 0; i < count; ++i) faults += !proper(row[i], column[i * stride]);
      }
      for (Index i = first; i < first + count; ++i) faults += !proper(data[i * stride + i], 0);
      return faults == 0;
    });
    for (Index i = first; !sound && i < first + count; ++i) {
      for (Index j = i; j < size; ++j) {
        if (!proper(distances(i, j), i == j ? 0 : distances(j, i))) {
          found[task] = std::min(found[task], i);
        }
      }
    }
  });
  const Index row = std::accumulate(found.begin(), found.end(), size,
                                    [](Index a, Index b) { return std::min(a, b); });
  return row < size ? row : -1;
}

template <class T>
Convergence kmedoids(Context& context, MatrixIn<T> distances, Index max_passes,
                     VectorOut<Index> medoids, VectorOut<Index> labels) {
  const Index size = distances.rows();
  require(distances.cols() == size && labels.size() == size, "The distances must be square.");
  require(medoids.size() > 0 && medoids.minCoeff() >= 0 && medoids.maxCoeff() < size,
          "A medoid is out of range.");
  Convergence status;
  if (medoids.size() == 1) {
    distances.template cast<double>().rowwise().sum().minCoeff(&medoids[0]);
  } else {
    status = improve<T>(context, distances, max_passes, medoids);
  }

  std::sort(medoids.begin(), medoids.end());
  constexpr Index kPoints = 512;
  context.parallel_for(block_count(size, kPoints), [&](Index task, int) {
    const Index first = task * kPoints, count = std::min(kPoints, size - first);
    vectorised([&](auto) {
      T least[kPoints];
      std::fill_n(least, count, std::numeric_limits<T>::infinity());
      Index* label = &labels[first];
      for (Index slot = 0; slot < medoids.size(); ++slot) {
        const T* row = distances.row(medoids[slot]).data() + first;
#pragma omp simd
        for (Index i = 0; i < count; ++i) {
          const bool closer = row[i] < least[i];
          label[i] = closer ? slot : label[i];
          least[i] = closer ? row[i] : least[i];
        }
      }
    });
  });
  for (Index slot = 0; slot < medoids.size(); ++slot) labels[medoids[slot]] = slot;
  return status;
}

template Index first_improper_row<float>(Context&, MatrixIn<float>, double);
template Index first_improper_row<double>(Context&, MatrixIn<double>, double);
template Convergence kmedoids<float>(Context&, MatrixIn<float>, Index, VectorOut<Index>,
                                     VectorOut<Index>);
template Convergence kmedoids<double>(Context&, MatrixIn<double>, Index, VectorOut<Index>,
                                      VectorOut<Index>);

}  // namespace ambilearn
