#include "core/distance/sparse_bags.hpp"

#include <utility>

#include "core/distance/bag_layout.hpp"
#include "core/distance/sparse_tiles.hpp"

namespace ambilearn {
namespace {

constexpr double kInfinity = std::numeric_limits<double>::infinity();

// The bag of each instance, and after the last one a bag that does not exist.
std::vector<Index> owners_of(VectorIn<Index> offsets) {
  std::vector<Index> owners;
  for (Index bag = 0; bag + 1 < offsets.size(); ++bag) owners.resize(offsets[bag + 1], bag);
  owners.push_back(-1);
  return owners;
}

// Turns the tiles of a run of bags into a total for each pair of bags. Tiles come in reading order.
class BagTotals {
 public:
  BagTotals(BagMeasure measure, double gamma, const std::vector<Index>& row_owners,
            const std::vector<Index>& column_owners, bag_layout::Run run, Index columns)
      : measure_(measure),
        gamma_(gamma),
        row_owners_(row_owners),
        column_owners_(column_owners),
        first_bag_(run.first),
        totals_(Matrix<double>::Constant(run.last - run.first, column_owners[columns - 1] + 1,
                                         measure == BagMeasure::kMin ? kInfinity : 0)),
        row_minima_(kTileRows, kInfinity),
        column_folds_(columns, empty_fold()) {}

  void take(const Tile<double>& tile) {
    const Index* owners = &column_owners_[tile.first_column];
    double* folds = &column_folds_[tile.first_column];
    for (Index row = 0; row < tile.rows; ++row) {
      const Index bag = row_owners_[tile.first_row + row];
      double* totals = totals_.row(bag - first_bag_).data();
      fold_row(tile.row(row), tile.columns, folds);
      if (measure_ == BagMeasure::kMax || measure_ == BagMeasure::kAverage) {
        double least = row_minima_[row];
        for (Index column = 0; column < tile.columns; ++column) {
          least = std::min(least, tile.row(row)[column]);
          if (owners[column + 1] != owners[column])
            add(totals[owners[column]], std::exchange(least, kInfinity));
        }
        row_minima_[row] = least;
      }
      if (row_owners_[tile.first_row + row + 1] == bag) continue;
      for (Index column = 0; column < tile.columns; ++column) {
        add(totals[owners[column]], std::exchange(folds[column], empty_fold()));
      }
    }
  }

  double result(Index bag, Index other, double size, double other_size) const {
    const double total = totals_(bag - first_bag_, other);
    if (measure_ == BagMeasure::kAverage) return total / (size + other_size);
    return measure_ == BagMeasure::kGaussian ? total / (size * other_size) : std::sqrt(total);
  }

 private:
  double empty_fold() const { return measure_ == BagMeasure::kGaussian ? 0 : kInfinity; }

  void fold_row(const double* squares, Index count, double* folds) const {
    vectorised([=, factor = -gamma_](auto) {
      if (measure_ == BagMeasure::kGaussian) {
#pragma omp simd
        for (Index i = 0; i < count; ++i) folds[i] += exp_nonpositive(factor * squares[i]);
      } else {
#pragma omp simd
        for (Index i = 0; i < count; ++i) folds[i] = squares[i] < folds[i] ? squares[i] : folds[i];
      }
    });
  }

  // Takes in one instance's fold over the other bag.
  void add(double& total, double fold) const {
    total = measure_ == BagMeasure::kMax       ? std::max(total, fold)
            : measure_ == BagMeasure::kMin     ? std::min(total, fold)
            : measure_ == BagMeasure::kAverage ? total + std::sqrt(fold)
                                               : total + fold;
  }

  BagMeasure measure_;
  double gamma_;
  const std::vector<Index>&row_owners_, &column_owners_;
  Index first_bag_;
  Matrix<double> totals_;
  Buffer<double> row_minima_, column_folds_;  // over the bag that is being read on the other side
};

}  // namespace

template <class T>
void compare_sparse_bags(Context& context, const SparseRows& x, VectorIn<Index> x_offsets,
                         const SparseRows& z, VectorIn<Index> z_offsets, bool symmetric,
                         BagMeasure measure, double gamma, MatrixOut<T> out) {
  require_bags(x_offsets, x.count);
  require_bags(z_offsets, z.count);
  require(out.rows() == x_offsets.size() - 1 && out.cols() == z_offsets.size() - 1 &&
              (!symmetric || out.rows() == out.cols()),
          "The output has the wrong shape.");
  const auto tiles = sparse_tiles<double, Squared>(context, Rows(x), Rows(z));
  const std::vector<Index> row_owners = owners_of(x_offsets), column_owners = owners_of(z_offsets);
  const auto size = [&](Index bag) { return x_offsets[bag + 1] - x_offsets[bag]; };
  const auto runs = bag_layout::cut(0, out.rows(), kTileRows, size);

  context.parallel_for(runs.size(), [&](Index task, int thread) {
    const bag_layout::Run run = runs[task];
    const Index row_end = x_offsets[run.last], end = symmetric ? z_offsets[run.last] : z.count;
    BagTotals totals(measure, gamma, row_owners, column_owners, run, end);
    Buffer<double> values(kTileRows * kTileColumns);
    for (Index first_row = x_offsets[run.first]; first_row < row_end; first_row += kTileRows) {
      const Index rows = std::min(kTileRows, row_end - first_row);
      tiles->load(first_row, rows, thread);
      for (Index first = 0; first < end; first += kTileColumns) {
        const Index columns = std::min(kTileColumns, end - first);
        tiles->fill(first, columns, values.data(), thread);
        totals.take({first_row, rows, first, columns, values.data(), thread});
        context.checkpoint();
      }
    }
    for (Index i = run.first; i < run.last; ++i) {
      for (Index j = 0; j < (symmetric ? i + 1 : out.cols()); ++j) {
        out(i, j) = static_cast<T>(totals.result(i, j, size(i), z_offsets[j + 1] - z_offsets[j]));
        if (symmetric) out(j, i) = out(i, j);
      }
    }
    context.advance(1.0 / static_cast<double>(runs.size()));
  });
}

Vector<double> sparse_self_similarity(Context& context, const SparseRows& x,
                                      VectorIn<Index> offsets, double gamma) {
  require_bags(offsets, x.count);
  Vector<double> means(offsets.size() - 1);
  context.parallel_for(means.size(), [&](Index bag, int) {
    const auto size = static_cast<double>(offsets[bag + 1] - offsets[bag]);
    double total = size;
    for (Index row = offsets[bag]; row < offsets[bag + 1]; ++row) {
      for (Index other = offsets[bag]; other < row; ++other) {
        total += 2 * exp_nonpositive(-gamma * sparse_distance<Squared>(x, row, x, other));
      }
      context.checkpoint();
    }
    means[bag] = total / (size * size);
  });
  return means;
}

#define AMBILEARN_INSTANTIATE(T)                                                             \
  template void compare_sparse_bags<T>(Context&, const SparseRows&, VectorIn<Index>,         \
                                       const SparseRows&, VectorIn<Index>, bool, BagMeasure, \
                                       double, MatrixOut<T>);
AMBILEARN_INSTANTIATE(float)
AMBILEARN_INSTANTIATE(double)

}  // namespace ambilearn
