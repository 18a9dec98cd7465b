#include "core/linalg/masked_product.hpp"

#include "core/linalg/product.hpp"
#include "core/runtime/simd.hpp"

namespace ambilearn {
namespace {

// One run's values: a dense block of its whole rows, and for each column a list of the others.
struct Run {
  struct Entry {
    std::int32_t row;
    float value;
  };
  std::vector<Index> whole_rows, places;
  Matrix<float> block;  // columns x whole rows
  std::vector<std::vector<Entry>> lists;
  std::vector<float> means;
  Matrix<float> corner, among_whole;  // the matrix between whole rows, and its part of the product
};

Run read_run(MatrixIn<float> matrix, MatrixIn<float> values,
             const std::vector<std::vector<Index>>& open, MatrixIn<bool> whole) {
  Run run;
  run.places.assign(values.rows(), -1);
  run.lists.resize(values.cols());
  for (Index row = 0; row < values.rows(); ++row) {
    if (whole(row, 0)) {
      run.places[row] = run.whole_rows.size();
      run.whole_rows.push_back(row);
      continue;
    }
    for (const Index column : open[row]) {
      const float value = values(row, column);
      if (value != 0) run.lists[column].push_back({static_cast<std::int32_t>(row), value});
    }
  }
  const Matrix<float> gathered = values(run.whole_rows, Eigen::all);
  run.block = gathered.transpose();
  run.corner = matrix(run.whole_rows, run.whole_rows);
  run.among_whole.setZero(gathered.rows(), gathered.cols());
  for (Index column = 0; column < values.cols(); ++column) {
    double sum = run.block.row(column).cast<double>().sum();
    for (const Run::Entry& entry : run.lists[column]) sum += entry.value;
    run.means.push_back(static_cast<float>(sum / static_cast<double>(values.rows())));
  }
  return run;
}

}  // namespace

void masked_product(Context& context, MatrixIn<float> matrix, MatrixIn<float> values,
                    MatrixIn<bool> mask, MatrixIn<bool> whole, MatrixOut<float> out) {
  const Index rows = mask.rows(), width = mask.cols(), count = whole.cols();
  require(matrix.rows() == rows && matrix.cols() == rows && whole.rows() == rows &&
              values.rows() == rows && values.cols() == count * width && out.rows() == rows &&
              out.cols() == count * width,
          "The factors, the masks and the product differ in shape.");
  std::vector<std::vector<Index>> open(rows);
  for (Index row = 0; row < rows; ++row) {
    const bool *first = mask.row(row).data(), *end = first + width;
    for (auto* at = first; (at = std::find(at, end, true)) != end; ++at) {
      open[row].push_back(at - first);
    }
  }
  std::vector<Run> runs(count);
  context.parallel_for(count, [&](Index index, int) {
    runs[index] = read_run(matrix, values.middleCols(index * width, width), open, whole.col(index));
  });
  for (Run& run : runs) {
    add_product<float>(context, run.corner, blas::Use::kPlain, run.block, blas::Use::kTransposed,
                       run.among_whole);
  }

  constexpr Index kHeight = 64;
  context.parallel_for(block_count(rows, kHeight), [&](Index task, int) {
    std::vector<float> gathered(rows);
    vectorised([&](auto lanes) {
      for (Index row = task * kHeight; row < std::min(rows, (task + 1) * kHeight); ++row) {
        const float* factors = matrix.row(row).data();
        const float total = matrix.row(row).sum();
        out.row(row).setZero();
        for (Index index = 0; index < count; ++index) {
          const Run& run = runs[index];
          const auto finish = [&](Index column, float sum) {
            for (const Run::Entry& entry : run.lists[column])
              sum += factors[entry.row] * entry.value;
            out(row, index * width + column) = sum - total * run.means[column];
          };
          if (const Index place = run.places[row]; place >= 0) {
            for (Index column = 0; column < width; ++column) {
              finish(column, run.among_whole(place, column));
            }
            continue;
          }
          const Index size = run.whole_rows.size();
          for (Index i = 0; i < size; ++i) gathered[i] = factors[run.whole_rows[i]];
          for (const Index column : open[row]) {
            finish(column, dot(lanes, gathered.data(), run.block.data() + column * size, size));
          }
        }
      }
    });
  });
}

}  // namespace ambilearn
