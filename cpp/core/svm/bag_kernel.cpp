#include "core/svm/bag_kernel.hpp"

#include <numeric>

#include "core/distance/bags.hpp"

namespace ambilearn {
namespace {

constexpr Index kStripRows = 24, kStripColumns = 128, kTaskColumns = 16 * kStripColumns;

// Values that would be subnormal slow every later use, and count for nothing.
inline float narrow(double x) { return static_cast<float>(std::abs(x) < 1e-30 ? 0 : x); }

}  // namespace

BagKernel::BagKernel(MatrixIn<double> instances, VectorIn<Index> offsets,
                     VectorIn<double> bag_factors, VectorIn<double> diagonal,
                     std::optional<double> gamma, MatrixOut<float> store, int threads)
    : instances_(instances),
      offsets_(offsets),
      bag_factors_(bag_factors),
      diagonal_(diagonal),
      gamma_(gamma.value_or(0)),
      store_(store),
      capacity_(store.rows() / std::max(threads, 1)),
      caches_(std::max(threads, 1)) {
  require_bags(offsets, instances.rows());
  require(
      bag_factors.size() == offsets.size() - 1 && size() == instances.rows() + bag_factors.size(),
      "There must be a factor for each bag and a diagonal entry for each object.");
  if (gamma) engine_.emplace(instances);
  require(store.cols() == size() && capacity_ >= kLeastRows, "The store of rows is too small.");
  for (Cache& cache : caches_) cache.places.resize(size());
}

void BagKernel::add_linear(const Vector<double>& total, Index begin, Index end,
                           double* sums) const {
  vectorised([&](auto width) {
    for (Index i = begin; i < end; ++i) {
      sums[i] += dot(width, total.data(), instances_.row(i).data(), total.size());
    }
  });
}

void BagKernel::add_gaussian(const Queries<double>& queries, Index begin, Index end,
                             double* sums) const {
  alignas(64) double strip[kStripRows * kStripColumns];
  for (Index column = begin; column < end; column += kStripColumns) {
    const Index rows = queries.count, columns = std::min(kStripColumns, end - column);
    engine_->squared_distances(queries, column, columns, strip, kStripColumns);
    vectorised([=, squares = &strip[0], factor = -gamma_](auto) {
      for (Index row = 0; row < rows; ++row) {
#pragma omp simd
        for (Index i = 0; i < columns; ++i) {
          sums[column + i] += exp_nonpositive(factor * squares[row * kStripColumns + i]);
        }
      }
    });
  }
}

void BagKernel::make_row(Context& context, Index object, Cache& cache, float* values) const {
  const Index count = instances_.rows(), bag = object - count;
  const Index start = bag < 0 ? object : offsets_[bag];
  const Index stop = bag < 0 ? object + 1 : offsets_[bag + 1];
  const double factor = bag < 0 ? 1 : bag_factors_[bag];
  const Eigen::Ref<const Matrix<double>> instances = instances_;
  cache.sums.resize(count);
  double* sums = cache.sums.data();  // of the instance kernel's rows [start, stop)

  Vector<double> total;
  if (!engine_) total = instances.middleRows(start, stop - start).colwise().sum();
  const Index stride = engine_ ? kStripRows : stop - start;
  for (Index first = start; first < stop; first += stride) {
    if (engine_) engine_->load(instances, first, std::min(stride, stop - first), cache.queries);
    context.parallel_for(block_count(count, kTaskColumns), [&](Index task, int) {
      const Index begin = task * kTaskColumns, end = std::min(count, begin + kTaskColumns);
      if (first == start) std::fill(sums + begin, sums + end, 0);
      engine_ ? add_gaussian(cache.queries, begin, end, sums) : add_linear(total, begin, end, sums);
      if (first + stride < stop) return;
      vectorised([=](auto) {
#pragma omp simd
        for (Index i = begin; i < end; ++i) values[i] = narrow(factor * sums[i]);
      });
    });
  }
  constexpr Index kBags = 256;
  context.parallel_for(block_count(bag_factors_.size(), kBags), [&](Index task, int) {
    const Index end = std::min<Index>(bag_factors_.size(), (task + 1) * kBags);
    for (Index other = task * kBags; other < end; ++other) {
      const double sum = std::accumulate(sums + offsets_[other], sums + offsets_[other + 1], 0.0);
      values[count + other] = narrow(factor * bag_factors_[other] * sum);
    }
  });
}

const float* BagKernel::row(Context& context, Index object, int thread) {
  Cache& cache = caches_[thread];
  auto& rows = cache.rows;
  if (const auto place = cache.places[object]) {
    rows.splice(rows.begin(), rows, *place);
    return rows.front().values;
  }
  if (rows.size() < capacity_) {
    rows.push_front({object, store_.row(thread * capacity_ + rows.size()).data()});
  } else {
    cache.places[rows.back().object].reset();
    rows.splice(rows.begin(), rows, std::prev(rows.end()));
    rows.front().object = object;
  }
  make_row(context, object, cache, rows.front().values);
  cache.places[object] = rows.begin();
  return rows.front().values;
}

}  // namespace ambilearn
