#include "core/distance/dissimilarity.hpp"

#include "core/distance/sparse_tiles.hpp"
#include "core/linalg/blas.hpp"

namespace ambilearn {
namespace {

// Each column's median among a few of the rows. Unlike the mean, one wild value does not move it,
// and whole numbers stay whole when it is subtracted.
template <class Source>
std::vector<double> typical_row(MatrixIn<Source> rows) {
  std::vector<double> medians(rows.cols()), sample(std::min<Index>(15, rows.rows()));
  const Index size = sample.size();
  for (Index column = 0; size > 0 && column < rows.cols(); ++column) {
    for (Index i = 0; i < size; ++i) sample[i] = rows(i * rows.rows() / size, column);
    std::nth_element(sample.begin(), sample.begin() + size / 2, sample.end());
    medians[column] = sample[size / 2];
  }
  return medians;
}

// Distances between dense rows, term by term. Squared ones are made so too: in single precision,
// products would lose the distance between close rows.
template <class Metric>
class DirectTiles final : public TileSource<float> {
 public:
  DirectTiles(Context& context, const Rows& x, const Rows& z)
      : TileSource(x, z),
        x_(x),
        origin_(z.width()),
        references_(z.width(), z.count()),
        blocks_(context.threads()) {
    // A shift changes neither of the other two, and saves the digits of data far from zero.
    if constexpr (!std::is_same_v<Metric, ChiSquare>) {
      origin_ = z.visit_dense([](const auto& rows) { return typical_row(rows); });
    }
    context.parallel_for(block_count(columns, kTileColumns), [&](Index task, int) {
      std::vector<float> shifted(z.width());
      for (Index row = task * kTileColumns; row < std::min(columns, (task + 1) * kTileColumns);
           ++row) {
        shift(z, row, shifted.data());
        references_.set_column(row, shifted.data());
      }
    });
  }

  void load(Index first, Index count, int thread) override {
    Block& block = blocks_[thread];
    block.count = count;
    block.values.resize(count * x_.width());
    for (Index row = 0; row < count; ++row) shift(x_, first + row, &block.values[row * x_.width()]);
  }

  void fill(Index first, Index count, float* out, int thread) override {
    const LeftOperand<float> left{blocks_[thread].values.data(), blocks_[thread].count, x_.width()};
    vectorised([=](auto width) {
      using L = Lanes<float, decltype(width)>;
      for (Index offset = 0; offset < count; offset += kPanelWidth<float>) {
        multiply_panel<Metric>(width, left, references_.at(0, first + offset), left.row_stride,
                               [=](Index row, Index column, const auto& sums) {
                                 L::store(out + row * kTileColumns + offset + column, sums);
                               });
      }
    });
  }

 private:
  struct Block {
    Index count = 0;
    Buffer<float> values;
  };

  void shift(const Rows& from, Index row, float* target) const {
    from.visit_dense([&](const auto& rows) {
      const auto* source = rows.row(row).data();
      for (Index k = 0; k < rows.cols(); ++k)
        target[k] = static_cast<float>(source[k] - origin_[k]);
    });
  }

  const Rows& x_;
  std::vector<double> origin_;
  Panels<float> references_;
  std::vector<Block> blocks_;
};

template <class Metric>
std::unique_ptr<TileSource<float>> tiles_of(Context& context, const Rows& x, const Rows& z) {
  if (x.is_sparse()) return sparse_tiles<float, Metric>(context, x, z);
  return std::make_unique<DirectTiles<Metric>>(context, x, z);
}

std::unique_ptr<TileSource<float>> tiles_of(Context& context, const Rows& x, const Rows& z,
                                            Dissimilarity metric) {
  return metric == Dissimilarity::kSquared     ? tiles_of<Squared>(context, x, z)
         : metric == Dissimilarity::kManhattan ? tiles_of<Manhattan>(context, x, z)
                                               : tiles_of<ChiSquare>(context, x, z);
}

float exponent_factor(double gamma) {
  return static_cast<float>(-std::min<double>(gamma, std::numeric_limits<float>::max()));
}

// Writes a tile's kernel values, less `shift`, to `out`, which may be the tile itself.
void exponentiate(const Tile<float> tile, float factor, const float* shift, float* out,
                  Index out_stride) {
  vectorised([=](auto) {
    for (Index row = 0; row < tile.rows; ++row) {
      const float* distances = tile.row(row);
      float* values = out + row * out_stride;
#pragma omp simd
      for (Index column = 0; column < tile.columns; ++column) {
        values[column] = floored_exp(factor * distances[column]) - shift[column];
      }
    }
  });
}

}  // namespace

void dissimilarities(Context& context, const Rows& x, const Rows& z, Dissimilarity metric,
                     MatrixOut<float> out) {
  require(out.rows() == x.count() && out.cols() == z.count(), "The output has the wrong shape.");
  const bool symmetric = &x == &z;
  const Part part = symmetric ? Part::kLower : Part::kWhole;
  for_each_tile(context, *tiles_of(context, x, z, metric), part, [&](const Tile<float>& tile) {
    for (Index row = 0; row < tile.rows; ++row) {
      std::copy_n(tile.row(row), tile.columns, &out(tile.first_row + row, tile.first_column));
    }
    if (symmetric) mirror(tile, out);
  });
}

bool exponential_kernel(Context& context, MatrixIn<float> distances, double gamma,
                        MatrixOut<float> out) {
  require(out.rows() == distances.rows() && out.cols() == distances.cols(),
          "The output has the wrong shape.");
  const float factor = exponent_factor(gamma);
  const Index columns = out.cols(), height = 1 + (1 << 16) / (1 + columns);
  std::atomic<bool> proper{true};
  context.parallel_for(block_count(out.rows(), height), [&](Index task, int) {
    vectorised([&, factor, columns](auto) {
      int improper = 0;
      for (Index row = task * height; row < std::min(out.rows(), (task + 1) * height); ++row) {
        const float* source = distances.row(row).data();
        float* target = out.row(row).data();
#pragma omp simd reduction(| : improper)
        for (Index column = 0; column < columns; ++column) {
          const float distance = source[column];
          improper |= !(distance >= 0);
          target[column] = floored_exp(factor * distance);
        }
      }
      if (improper) proper = false;
    });
  });
  return proper;
}

void kernel_table(Context& context, const Rows& x, const Rows& z, Dissimilarity metric,
                  double gamma, VectorIn<float> shift, MatrixOut<float> out) {
  require(out.rows() == x.count() && out.cols() >= z.count() && shift.size() == z.count(),
          "The output or the shift has the wrong shape.");
  const auto tiles = tiles_of(context, x, z, metric);
  for_each_tile(context, *tiles, Part::kWhole, [&](const Tile<float>& tile) {
    exponentiate(tile, exponent_factor(gamma), shift.data() + tile.first_column,
                 &out(tile.first_row, tile.first_column), out.outerStride());
  });
}

void kernel_product(Context& context, const Rows& x, const Rows& z, Dissimilarity metric,
                    double gamma, float level, MatrixIn<float> weights, MatrixOut<float> out) {
  require(weights.rows() == z.count() && out.rows() == x.count() && out.cols() == weights.cols(),
          "There must be one row of weights for each reference, and one of outputs for each row.");
  out.setZero();
  if (out.size() == 0) return;
  const std::vector<float> shift(kTileColumns, level);
  const auto tiles = tiles_of(context, x, z, metric);
  for_each_tile(context, *tiles, Part::kWhole, [&](const Tile<float>& tile) {
    exponentiate(tile, exponent_factor(gamma), shift.data(), tile.values, kTileColumns);
    const Eigen::Map<const Matrix<float>> kernel(tile.values, tile.rows, kTileColumns);
    blas::multiply<float>(1, kernel.leftCols(tile.columns), blas::Use::kPlain,
                          weights.middleRows(tile.first_column, tile.columns), blas::Use::kPlain, 1,
                          out.middleRows(tile.first_row, tile.rows));
  });
}

}  // namespace ambilearn
