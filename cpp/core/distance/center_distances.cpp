#include "core/distance/center_distances.hpp"

#include <cmath>

#include "core/distance/tiles.hpp"

namespace ambilearn {
namespace {

constexpr Index kGroup = 8;

void write_roots(const double* squares, Index count, double* out) {
  vectorised([=](auto) {
#pragma omp simd
    for (Index i = 0; i < count; ++i) out[i] = std::sqrt(squares[i]);
  });
}

}  // namespace

SparseEngine::SparseEngine(MatrixIn<double> centers)
    : by_feature_(centers.cols() * round_up(centers.rows(), kGroup)),
      norms_(round_up(centers.rows(), kGroup)) {
  Eigen::Map<Matrix<double>> transposed(by_feature_.data(), centers.cols(), padded_size());
  transposed.leftCols(centers.rows()) = centers.transpose();
  Eigen::Map<Vector<double>>(norms_.data(), centers.rows()) = centers.rowwise().squaredNorm();
}

void SparseEngine::squared_distances(const SparseRows& rows, Index row, double* out) const {
  const Index entries = rows.starts[row + 1] - rows.starts[row], stride = padded_size();
  const std::int32_t* columns = rows.columns + rows.starts[row];
  const double *values = rows.values + rows.starts[row], *norms = norms_.data();
  const double* by_feature = by_feature_.data();
  const double noise = (8 + 2 * entries) * std::numeric_limits<double>::epsilon();
  vectorised([=](auto width) {
    using L = Lanes<double, decltype(width)>;
    for (Index first = 0; first < stride; first += L::count) {
      // Two sums, so that an addition need not wait for the one before.
      typename L::Type even{}, odd{};
      const auto term = [=](Index i) {
        return values[i] * L::load(by_feature + columns[i] * stride + first);
      };
      for (Index i = 1; i < entries; i += 2) {
        even += term(i - 1);
        odd += term(i);
      }
      if (entries % 2) even += term(entries - 1);
      L::store(out + first, even + odd);
    }
    const double row_norm = dot(width, values, values, entries);
#pragma omp simd
    for (Index center = 0; center < stride; ++center) {
      const double both = row_norm + norms[center], distance = both - 2 * out[center];
      out[center] = distance > noise * both ? distance : 0;
    }
  });
}

template <class T>
void center_distances(Context& context, MatrixIn<T> x, MatrixIn<double> centers,
                      MatrixOut<double> out) {
  require(out.rows() == x.rows() && out.cols() == centers.rows(),
          "The output has the wrong shape.");
  const Rows rows(x), references(centers);
  for_each_tile(context, *euclidean_tiles<double>(context, rows, references), Part::kWhole,
                [&](const Tile<double>& tile) {
                  for (Index row = 0; row < tile.rows; ++row) {
                    write_roots(tile.row(row), tile.columns,
                                &out(tile.first_row + row, tile.first_column));
                  }
                });
}

void center_distances(Context& context, const SparseRows& x, MatrixIn<double> centers,
                      MatrixOut<double> out) {
  require(out.rows() == x.count && out.cols() == centers.rows(), "The output has the wrong shape.");
  require(centers.cols() == x.width, "The two sets of rows differ in width.");
  const SparseEngine engine(centers);
  context.parallel_for(block_count(x.count, kTileRows), [&](Index block, int) {
    Buffer<double> squares(engine.padded_size());
    for (Index row = block * kTileRows; row < std::min(x.count, (block + 1) * kTileRows); ++row) {
      engine.squared_distances(x, row, squares.data());
      write_roots(squares.data(), centers.rows(), out.row(row).data());
    }
  });
}

template void center_distances<float>(Context&, MatrixIn<float>, MatrixIn<double>,
                                      MatrixOut<double>);
template void center_distances<double>(Context&, MatrixIn<double>, MatrixIn<double>,
                                       MatrixOut<double>);

}  // namespace ambilearn
