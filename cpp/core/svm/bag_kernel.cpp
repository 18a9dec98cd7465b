#include "core/svm/bag_kernel.hpp"

#include <numeric>

#include "core/distance/bags.hpp"

namespace ambilearn {

BagKernel::BagKernel(MatrixIn<double> instances, VectorIn<Index> offsets,
                     VectorIn<double> bag_factors, VectorIn<double> diagonal,
                     std::optional<double> gamma, Index cache_bytes, int threads)
    : instances_(instances),
      offsets_(offsets),
      bag_factors_(bag_factors),
      diagonal_(diagonal),
      gamma_(gamma.value_or(0)),
      caches_(std::max(threads, 1)) {
  require_bags(offsets, instances.rows());
  require(
      bag_factors.size() == offsets.size() - 1 && size() == instances.rows() + bag_factors.size(),
      "There must be a factor for each bag and a diagonal entry for each object.");
  if (gamma) engine_.emplace(instances);
  capacity_ = std::max<Index>(4, cache_bytes / (4 * size() * this->threads()));
  for (Cache& cache : caches_) cache.places.resize(size());
}

// cache.sums = the sum of the instance kernel's rows [first, last).
void BagKernel::sum_rows(Context& context, Index first, Index last, Cache& cache) const {
  const Index count = instances_.rows();
  cache.sums.assign(count, 0);
  double* sums = cache.sums.data();
  if (!engine_) {
    const Vector<double> total = instances_.middleRows(first, last - first).colwise().sum();
    vectorised([&](auto width) {
      for (Index i = 0; i < count; ++i) {
        sums[i] = dot(width, total.data(), instances_.row(i).data(), total.size());
      }
    });
    return;
  }
  const Eigen::Ref<const Matrix<double>> instances = instances_;
  cache.strip.resize(kTileRows * kTileColumns);
  for (; first < last; first += kTileRows) {
    const Index rows = std::min(kTileRows, last - first);
    engine_->load(instances, first, rows, cache.queries);
    for (Index column = 0; column < count; column += kTileColumns) {
      const Index columns = std::min(kTileColumns, count - column);
      engine_->squared_distances(cache.queries, column, columns, cache.strip.data(), kTileColumns);
      vectorised([=, squares = cache.strip.data(), factor = -gamma_](auto) {
        for (Index row = 0; row < rows; ++row) {
#pragma omp simd
          for (Index i = 0; i < columns; ++i) {
            sums[column + i] += exp_nonpositive(factor * squares[row * kTileColumns + i]);
          }
        }
      });
    }
    context.checkpoint();
  }
}

const float* BagKernel::row(Context& context, Index object, int thread) {
  Cache& cache = caches_[thread];
  auto& rows = cache.rows;
  if (const auto place = cache.places[object]) {
    rows.splice(rows.begin(), rows, *place);
    return rows.front().values.data();
  }

  const Index count = instances_.rows(), bag = object - count;
  if (bag < 0) {
    sum_rows(context, object, object + 1, cache);
  } else {
    sum_rows(context, offsets_[bag], offsets_[bag + 1], cache);
  }
  if (rows.size() < capacity_) {
    rows.push_front({object, Buffer<float>(size())});
  } else {
    cache.places[rows.back().object].reset();
    rows.splice(rows.begin(), rows, std::prev(rows.end()));
    rows.front().object = object;
  }
  cache.places[object] = rows.begin();

  float* values = rows.front().values.data();
  const double factor = bag < 0 ? 1 : bag_factors_[bag], *sums = cache.sums.data();
  // Values that would be subnormal slow every later use, and count for nothing.
  const auto narrow = [](double x) { return static_cast<float>(std::abs(x) < 1e-30 ? 0 : x); };
  vectorised([=](auto) {
#pragma omp simd
    for (Index i = 0; i < count; ++i) values[i] = narrow(factor * sums[i]);
  });
  for (Index other = 0; other < bag_factors_.size(); ++other) {
    const double sum = std::accumulate(sums + offsets_[other], sums + offsets_[other + 1], 0.0);
    values[count + other] = narrow(factor * bag_factors_[other] * sum);
  }
  return values;
}

}  // namespace ambilearn
