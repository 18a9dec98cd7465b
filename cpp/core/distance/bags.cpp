#include "core/distance/bags.hpp"

#include <cmath>
#include <limits>

#include "core/distance/bag_layout.hpp"
#include "core/distance/engine.hpp"

namespace ambilearn {
namespace {

using namespace bag_layout;

constexpr double kInfinity = std::numeric_limits<double>::infinity();
constexpr Index kBatchRows = 72;           // a batch's rows and minima stay in the first cache
constexpr Index kPackedBytes = 256 << 10;  // and a task's panels in the second
constexpr Index kTaskRows = 2048;

inline double lesser(double a, double b) { return a < b ? a : b; }
inline double greater(double a, double b) { return a > b ? a : b; }

// Measures every bag of a batch against every bag of a group. One a thread.
template <BagMeasure Measure>
struct Comparer {
  static constexpr double kStart = Measure == BagMeasure::kMin ? kInfinity : 0;

  PackedGroups packed;
  Batch batch;
  Buffer<double> products, row_minima;  // kLanes for each row
  Buffer<double> totals;                // and for each bag
  double noise = 0, gamma = 0;

  static double combine(double total, double term) {
    if constexpr (Measure == BagMeasure::kMax) return greater(total, term);
    if constexpr (Measure == BagMeasure::kMin) return lesser(total, term);
    return total + term;
  }

  // What cancels to within rounding is zero, so that equal instances are at distance zero.
  double cleaned(double square, double norm) const { return square > noise * norm ? square : 0; }

  // What an instance adds to the total, given its least squared distance to the other bag.
  double term(double square, double norm) const {
    if constexpr (Measure == BagMeasure::kAverage) return std::sqrt(cleaned(square, norm));
    return cleaned(square, norm);
  }

  // Takes in one slot: the columns' terms are then complete, and the rows' minima are updated.
  template <class Width>
  AMBILEARN_INLINE void reduce_slot(Width width, Index column) {
    using L = Lanes<double, Width>;
    const double *norms = &packed.norms[column], *real = &packed.real[column];
    const double* row_norms = batch.norms.data();
    const Index features = packed.panels.depth();
    double *all_products = products.data(), *all_minima = row_minima.data();
    const double factor = -gamma, rounding = noise;
    // Stored first and reduced afterwards: a bag's fold then stays in registers.
    multiply_panel(width, LeftOperand<double>{batch.values.data(), batch.rows(), features},
                   packed.panels.at(0, column), features,
                   [=](Index row, Index first, const auto& product) AMBILEARN_INLINE {
                     L::store(all_products + row * kLanes + first, product);
                   });
    for (Index bag = 0, bags = batch.bags(); bag < bags; ++bag) {
      double fold[kLanes];
      for (double& lane : fold) lane = Measure == BagMeasure::kGaussian ? 0 : kInfinity;
      for (Index row = batch.starts[bag], end = batch.starts[bag + 1]; row < end; ++row) {
        const double *row_products = all_products + row * kLanes, norm = row_norms[row];
        double* minima = all_minima + row * kLanes;
#pragma omp simd
        for (Index lane = 0; lane < kLanes; ++lane) {
          const double square = row_products[lane] + (norm + norms[lane]);
          if constexpr (Measure == BagMeasure::kGaussian) {
            fold[lane] += exp_nonpositive(square > rounding * norm ? factor * square : 0);
          } else {
            fold[lane] = lesser(fold[lane], square);
            if constexpr (Measure != BagMeasure::kMin) minima[lane] = lesser(minima[lane], square);
          }
        }
      }
      double* total = &totals[bag * kLanes];
#pragma omp simd
      for (Index lane = 0; lane < kLanes; ++lane) {
        double value = fold[lane];
        if constexpr (Measure != BagMeasure::kGaussian) value = term(value, norms[lane]);
        if constexpr (Measure != BagMeasure::kMin) value *= real[lane];
        total[lane] = combine(total[lane], value);
      }
    }
  }

  // Adds the rows' terms. Of a spread bag, only the first lane is meaningful afterwards.
  AMBILEARN_INLINE void reduce_rows(bool spread) {
    for (Index bag = 0; bag < batch.bags(); ++bag) {
      double* total = &totals[bag * kLanes];
      if (spread) total[0] = std::accumulate(total + 1, total + kLanes, total[0], combine);
      if constexpr (Measure == BagMeasure::kMax || Measure == BagMeasure::kAverage) {
        for (Index row = batch.starts[bag], end = batch.starts[bag + 1]; row < end; ++row) {
          double* minima = &row_minima[row * kLanes];
          if (spread) minima[0] = *std::min_element(minima, minima + kLanes);
          const double norm = batch.norms[row];
#pragma omp simd
          for (Index lane = 0; lane < kLanes; ++lane) {
            total[lane] = combine(total[lane], term(minima[lane], norm));
          }
        }
      }
    }
  }

  // Leaves the measures in `totals`. `sizes` are those of the group's bags, by lane.
  template <class Width>
  AMBILEARN_INLINE void compare(Width width, Context& context, const Group& group,
                                Index first_column, const double* sizes) {
    products.resize(batch.rows() * kLanes);
    row_minima.assign(batch.rows() * kLanes, kInfinity);
    totals.assign(batch.bags() * kLanes, kStart);
    for (Index slot = 0; slot < group.slots; ++slot) {
      reduce_slot(width, first_column + slot * kLanes);
      if (slot % 32 == 31) context.checkpoint();
    }
    reduce_rows(group.spread);
    for (Index bag = 0; bag < batch.bags(); ++bag) {
      const auto size = static_cast<double>(batch.starts[bag + 1] - batch.starts[bag]);
      double* total = &totals[bag * kLanes];
#pragma omp simd
      for (Index lane = 0; lane < kLanes; ++lane) {
        total[lane] = Measure == BagMeasure::kAverage    ? total[lane] / (size + sizes[lane])
                      : Measure == BagMeasure::kGaussian ? total[lane] / (size * sizes[lane])
                                                         : std::sqrt(total[lane]);
      }
    }
  }
};

// Copies the measures of one batch and one group to their places.
template <class T>
void store(const double* totals, const SortedBags<T>& rows, Run batch, const SortedBags<T>& columns,
           const Group& group, bool symmetric, MatrixOut<T>& out) {
  for (Index rank = batch.first; rank < batch.last; ++rank, totals += kLanes) {
    const Index i = rows.index(rank);
    const Index first = symmetric ? std::max(group.first, rank) : group.first;
    for (Index other = first; other < group.last; ++other) {
      const Index j = columns.index(other);
      const auto value = static_cast<T>(totals[other - group.first]);
      out(i, j) = value;
      if (symmetric) out(j, i) = value;
    }
  }
}

template <BagMeasure Measure, class T>
void compare_all(Context& context, const SortedBags<T>& rows, const SortedBags<T>& columns,
                 const Vector<double>& origin, bool symmetric, double gamma, MatrixOut<T>& out) {
  const auto groups = group(columns);
  const Index slot_limit = std::min<Index>(128, kPackedBytes / (8 * kLanes * origin.size()));
  const auto packs = cut(0, groups.size(), slot_limit, [&](Index i) { return groups[i].slots; });
  const auto batches = cut(0, rows.count(), kBatchRows, [&](Index i) { return rows.size(i); });
  const auto strips = cut(0, batches.size(), kTaskRows, [&](Index i) { return batches[i].weight; });

  const Index tasks = packs.size() * strips.size();
  std::vector<Comparer<Measure>> comparers(context.threads());
  context.parallel_for(tasks, [&](Index task, int thread) {
    // The largest bags go first, so that the threads end together.
    const Run pack = packs[(tasks - 1 - task) / strips.size()];
    const Run strip = strips[(tasks - 1 - task) % strips.size()];
    const Index end = symmetric ? groups[pack.last - 1].last : rows.count();
    context.advance(1.0 / static_cast<double>(tasks));
    if (batches[strip.first].first >= end) return;
    // Moved to the stack, so that no two threads write to one cache line.
    Comparer<Measure> comparer = std::move(comparers[thread]);
    comparer.noise = (8 + 4 * std::sqrt(origin.size())) * std::numeric_limits<double>::epsilon();
    comparer.gamma = gamma;
    vectorised([&](auto width) {
      comparer.packed.load(width, columns, groups, pack, origin);
      for (Index b = strip.first; b < strip.last && batches[b].first < end; ++b) {
        comparer.batch.load(width, rows, batches[b], origin);
        for (Index g = pack.first, column = 0; g < pack.last;
             column += groups[g++].slots * kLanes) {
          const Group& group = groups[g];
          if (symmetric && batches[b].first >= group.last) continue;
          double sizes[kLanes];
          for (Index lane = 0; lane < kLanes; ++lane) {
            sizes[lane] = columns.size(std::min(group.first + lane, group.last - 1));
          }
          comparer.compare(width, context, group, column, sizes);
          store(comparer.totals.data(), rows, batches[b], columns, group, symmetric, out);
        }
      }
    });
    comparers[thread] = std::move(comparer);
  });
}

}  // namespace

template <class T>
void compare_bags(Context& context, MatrixIn<T> x, VectorIn<Index> x_offsets, MatrixIn<T> z,
                  VectorIn<Index> z_offsets, bool symmetric, BagMeasure measure, double gamma,
                  MatrixOut<T> out) {
  require_bags(x_offsets, x.rows());
  require_bags(z_offsets, z.rows());
  require(x.cols() == z.cols() && x.cols() > 0, "The two sets of bags differ in width.");
  const SortedBags<T> rows(x, x_offsets), columns(z, z_offsets);
  require(out.rows() == rows.count() && out.cols() == columns.count() &&
              (!symmetric || out.rows() == out.cols()),
          "The output has the wrong shape.");

  // Centring keeps the cancellation in |a|^2 + |b|^2 - 2 a.b small.
  Vector<double> origin = Vector<double>::Zero(z.cols());
  for (Index row = 0; row < z.rows(); ++row) {
    origin += z.row(row).transpose().template cast<double>();
  }
  origin /= static_cast<double>(z.rows());

  const auto run = measure == BagMeasure::kMax       ? compare_all<BagMeasure::kMax, T>
                   : measure == BagMeasure::kMin     ? compare_all<BagMeasure::kMin, T>
                   : measure == BagMeasure::kAverage ? compare_all<BagMeasure::kAverage, T>
                                                     : compare_all<BagMeasure::kGaussian, T>;
  run(context, rows, columns, origin, symmetric, gamma, out);
}

template <class T>
Vector<double> self_similarity(Context& context, MatrixIn<T> x, VectorIn<Index> offsets,
                               double gamma) {
  require_bags(offsets, x.rows());
  Vector<double> means(offsets.size() - 1);
  context.parallel_for(means.size(), [&](Index bag, int) {
    const Index size = offsets[bag + 1] - offsets[bag], stride = round_up(size, kLanes);
    const Eigen::Ref<const Matrix<T>> members = x.middleRows(offsets[bag], size);
    const DistanceEngine<double> engine(members);
    Queries<double> queries;
    Buffer<double> squares(kRowGroup * stride);
    double total = 0;
    for (Index first = 0; first < size; first += kRowGroup) {
      engine.load(members, first, std::min<Index>(kRowGroup, size - first), queries);
      engine.squared_distances(queries, 0, size, squares.data(), stride);
      for (Index row = 0; row < queries.count; ++row) {
        total += vectorised([=, values = &squares[row * stride]](auto) {
          double sum = 0;
#pragma omp simd reduction(+ : sum)
          for (Index k = 0; k < size; ++k) sum += exp_nonpositive(-gamma * values[k]);
          return sum;
        });
      }
      context.checkpoint();
    }
    means[bag] = total / static_cast<double>(size * size);
  });
  return means;
}

#define AMBILEARN_INSTANTIATE(T)                                                          \
  template void compare_bags<T>(Context&, MatrixIn<T>, VectorIn<Index>, MatrixIn<T>,      \
                                VectorIn<Index>, bool, BagMeasure, double, MatrixOut<T>); \
  template Vector<double> self_similarity<T>(Context&, MatrixIn<T>, VectorIn<Index>, double);
AMBILEARN_INSTANTIATE(float)
AMBILEARN_INSTANTIATE(double)

}  // namespace ambilearn
