#include "core/distance/landmark_table.hpp"

#include "core/distance/dissimilarity.hpp"
#include "core/distance/tiles.hpp"

namespace ambilearn {
namespace {

// The kernel's columns of F, read from the kept rows or made from distances in T.
template <class T>
class Table {
 public:
  Table(Context& context, const Rows& x, const Rows& z, VectorIn<float> shift, MatrixIn<float> kept)
      : context_(context),
        tiles_(euclidean_tiles<T>(context, x, z)),
        shift_(shift.data()),
        kept_(kept),
        distances_(context.threads(), Buffer<T>(kTileRows * kTileColumns)) {
    require(shift.size() == z.count() && (kept.rows() == 0 || kept.cols() == z.count() + 1),
            "The shift or the kept rows do not match the landmarks.");
  }

  // Calls visit(width, row, first column, values, count) inside `vectorised`, for each tile's share
  // of each row of one block. The columns start at a multiple of kTileColumns.
  template <class Visit>
  void walk(Index block, Index first_column, Index end_column, int thread, Visit visit) {
    const Index top = block * kTileRows, rows = std::min(kTileRows, tiles_->rows - top);
    context_.checkpoint();
    if (top + rows <= kept_.rows()) {
      return vectorised([&](auto width) {
        for (Index row = top; row < top + rows; ++row) {
          for (Index first = first_column; first < end_column; first += kTileColumns) {
            visit(width, row, first, kept_.row(row).data() + first,
                  std::min(kTileColumns, end_column - first));
          }
        }
      });
    }
    tiles_->load(top, rows, thread);
    for (Index first = first_column; first < end_column; first += kTileColumns) {
      const Index count = std::min(kTileColumns, end_column - first);
      T* tile = distances_[thread].data();
      tiles_->fill(first, count, tile, thread);
      vectorised([=, shift = shift_ + first](auto width) {
        alignas(64) float values[kTileColumns];
        for (Index row = 0; row < rows; ++row) {
          const T* distances = tile + row * kTileColumns;
#pragma omp simd
          for (Index column = 0; column < count; ++column) {
            values[column] = floored_exp(-static_cast<float>(distances[column])) - shift[column];
          }
          visit(width, top + row, first, values, count);
        }
      });
    }
  }

 private:
  Context& context_;
  std::unique_ptr<TileSource<T>> tiles_;
  const float* shift_;
  const Eigen::Ref<const Matrix<float>> kept_;
  std::vector<Buffer<T>> distances_;
};

template <class Use>
void with_table(Context& context, const Rows& x, const Rows& z, VectorIn<float> shift, bool wide,
                MatrixIn<float> kept, Use use) {
  wide ? use(Table<double>(context, x, z, shift, kept))
       : use(Table<float>(context, x, z, shift, kept));
}

}  // namespace

void landmark_table(Context& context, const Rows& x, const Rows& z, VectorIn<float> shift,
                    bool wide, MatrixOut<float> out) {
  require(out.rows() == x.count() && out.cols() == z.count() + 1,
          "The output has the wrong shape.");
  with_table(context, x, z, shift, wide, Matrix<float>(), [&](auto table) {
    context.parallel_for(block_count(x.count(), kTileRows), [&](Index block, int thread) {
      table.walk(block, 0, z.count(), thread,
                 [&](auto, Index row, Index first, const float* values, Index count) {
                   std::copy_n(values, count, &out(row, first));
                   if (first + count == z.count()) out(row, z.count()) = 1;
                 });
    });
  });
}

Matrix<double> landmark_moments(Context& context, const Rows& x, const Rows& z,
                                VectorIn<float> shift, bool wide, MatrixIn<float> kept,
                                MatrixIn<double> targets) {
  require(targets.rows() == x.count(), "There must be targets for each row.");
  // A task takes some columns of one part of the rows, and the parts are added in their order.
  constexpr Index kParts = 8, kColumns = 4 * kTileColumns;
  const Index labels = targets.cols(), blocks = block_count(x.count(), kTileRows);
  std::vector<Matrix<double>> parts(kParts, Matrix<double>::Zero(labels, z.count() + 1));
  with_table(context, x, z, shift, wide, kept, [&](auto table) {
    context.parallel_for(kParts * block_count(z.count(), kColumns), [&](Index task, int thread) {
      const Index part = task % kParts, left = task / kParts * kColumns;
      Matrix<double>& sums = parts[part];
      const auto add = [&](auto, Index row, Index first, const float* values, Index count) {
        const double* factors = targets.row(row).data();
        for (Index label = 0; label < labels; ++label) {
          const double factor = factors[label];
          if (factor == 0) continue;
          double* sum = &sums(label, first);
#pragma omp simd
          for (Index column = 0; column < count; ++column) sum[column] += factor * values[column];
          if (first + count == z.count()) sum[count] += factor;
        }
      };
      for (Index block = blocks * part / kParts; block < blocks * (part + 1) / kParts; ++block) {
        table.walk(block, left, std::min(left + kColumns, z.count()), thread, add);
      }
    });
  });
  for (Index part = 1; part < kParts; ++part) parts[0] += parts[part];
  return parts[0];
}

void add_landmark_outputs(Context& context, const Rows& x, const Rows& z, VectorIn<float> shift,
                          bool wide, MatrixIn<float> kept, MatrixIn<float> weights,
                          MatrixIn<bool> mask, MatrixOut<double> out) {
  const Index labels = weights.rows();
  require(weights.cols() == z.count() + 1 && mask.rows() == x.count() && mask.cols() == labels &&
              out.rows() == x.count() && out.cols() == labels,
          "The weights, the mask and the outputs differ in shape.");
  const auto add = [&](auto width, Index row, Index first, const float* values, Index count) {
    const bool* wanted = mask.row(row).data();
    for (Index label = 0; label < labels; ++label) {
      if (!wanted[label]) continue;
      out(row, label) += dot(width, values, weights.row(label).data() + first, count);
      if (first == 0) out(row, label) += weights(label, z.count());
    }
  };
  with_table(context, x, z, shift, wide, kept, [&](auto table) {
    context.parallel_for(block_count(x.count(), kTileRows), [&](Index block, int thread) {
      table.walk(block, 0, z.count(), thread, add);
    });
  });
}

}  // namespace ambilearn
