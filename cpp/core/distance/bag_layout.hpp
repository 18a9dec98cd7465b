// How bags are laid out for `compare_bags`.
//
// Reducing over a bag of nine instances that lie side by side would waste a vector register. So
// each lane gets a bag of its own, and a bag's instances lie in successive panels ("slots"): every
// minimum and sum is then taken lane by lane. Bags are sorted by size, so that those sharing a
// group need little padding. A large bag is spread over all the lanes instead.
#pragma once

#include <algorithm>
#include <numeric>

#include "core/linalg/panels.hpp"

namespace ambilearn::bag_layout {

constexpr Index kLanes = kPanelWidth<double>;
constexpr Index kSpreadFrom = 64;

// Bags by rank, smallest first.
template <class T>
class SortedBags {
 public:
  SortedBags(MatrixIn<T> instances, VectorIn<Index> offsets)
      : instances_(instances), offsets_(offsets), order_(offsets.size() - 1) {
    std::iota(order_.begin(), order_.end(), 0);
    std::stable_sort(order_.begin(), order_.end(), [&](Index a, Index b) {
      return offsets[a + 1] - offsets[a] < offsets[b + 1] - offsets[b];
    });
  }

  Index count() const { return static_cast<Index>(order_.size()); }
  Index index(Index rank) const { return order_[rank]; }
  Index size(Index rank) const { return offsets_[order_[rank] + 1] - offsets_[order_[rank]]; }

  // Writes factor * (instance - origin) and returns |instance - origin|^2.
  template <class Width>
  double centre(Width width, Index rank, Index member, const Vector<double>& origin, double factor,
                double* target) const {
    const T* source = instances_.row(offsets_[order_[rank]] + member).data();
    const double* shift = origin.data();
    const Index features = origin.size();
#pragma omp simd
    for (Index k = 0; k < features; ++k) target[k] = factor * (source[k] - shift[k]);
    return dot(width, target, target, features) / (factor * factor);
  }

 private:
  MatrixIn<T> instances_;
  VectorIn<Index> offsets_;
  std::vector<Index> order_;
};

// Items [first, last), and the sum of their weights.
struct Run {
  Index first, last, weight;
};

// Cuts [first, last) into runs that weigh at most `limit`, or hold a single item.
template <class Weigh>
std::vector<Run> cut(Index first, Index last, Index limit, Weigh weigh) {
  std::vector<Run> runs;
  for (Index item = first; item < last; ++item) {
    const Index weight = weigh(item);
    if (runs.empty() || runs.back().weight + weight > limit) runs.push_back({item, item, 0});
    ++runs.back().last;
    runs.back().weight += weight;
  }
  return runs;
}

// Bags of ranks [first, last) that share `slots` panels.
struct Group {
  Index first, last, slots;
  bool spread;
};

template <class T>
std::vector<Group> group(const SortedBags<T>& bags) {
  std::vector<Group> groups;
  for (Index rank = 0; rank < bags.count(); ++rank) {
    const Index size = bags.size(rank);
    if (size >= kSpreadFrom) {
      groups.push_back({rank, rank + 1, block_count(size, kLanes), true});
    } else if (rank % kLanes == 0) {
      groups.push_back({rank, rank + 1, size, false});
    } else {
      groups.back().last = rank + 1;
      groups.back().slots = size;
    }
  }
  return groups;
}

// A run of groups, centred and packed. Padding repeats an instance, which changes no minimum, and
// has `real` 0, which keeps it out of sums.
struct PackedGroups {
  Panels<double> panels;
  Buffer<double> norms, real, instance;

  template <class T, class Width>
  AMBILEARN_INLINE void load(Width width, const SortedBags<T>& bags,
                             const std::vector<Group>& groups, Run run,
                             const Vector<double>& origin) {
    panels.reset(origin.size(), run.weight * kLanes);
    norms.resize(panels.columns());
    real.resize(panels.columns());
    instance.resize(origin.size());
    Index column = 0;
    for (Index index = run.first; index < run.last; ++index) {
      const Group& group = groups[index];
      for (Index place = 0; place < group.slots * kLanes; ++place, ++column) {
        const Index rank = std::min(group.first + place % kLanes, group.last - 1);
        const Index member = group.spread ? place : place / kLanes;
        const Index size = bags.size(rank);
        real[column] = member < size;
        norms[column] =
            bags.centre(width, rank, std::min(member, size - 1), origin, 1, instance.data());
        panels.set_column(column, instance.data());
      }
    }
  }
};

// A run of bags as the left operand: rows of -2 (instance - centre), one bag after another.
struct Batch {
  Buffer<double> values, norms;
  std::vector<Index> starts;  // each bag's first row

  Index bags() const { return static_cast<Index>(starts.size()) - 1; }
  Index rows() const { return starts.back(); }

  template <class T, class Width>
  AMBILEARN_INLINE void load(Width width, const SortedBags<T>& bags, Run run,
                             const Vector<double>& origin) {
    values.resize(run.weight * origin.size());
    norms.resize(run.weight);
    starts.assign(1, 0);
    Index row = 0;
    for (Index rank = run.first; rank < run.last; ++rank) {
      for (Index member = 0; member < bags.size(rank); ++member, ++row) {
        norms[row] = bags.centre(width, rank, member, origin, -2, &values[row * origin.size()]);
      }
      starts.push_back(row);
    }
  }
};

}  // namespace ambilearn::bag_layout
