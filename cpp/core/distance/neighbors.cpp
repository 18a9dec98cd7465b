// Tiles in single precision only screen: a reference that could be among the nearest, given the
// engine's error bound, is measured again directly in double precision. So the result is exact,
// ties included, at nearly the speed of a single-precision product.
#include "core/distance/neighbors.hpp"

#include <cmath>
#include <numeric>
#include <optional>

#include "core/distance/sparse_tiles.hpp"

namespace ambilearn {
namespace {

constexpr Index kScreened = kPanelWidth<float>;
constexpr Index kMostUnmeasured = 32;  // pairs for each place in a list; only ties fill that

// A power of two that brings every entry within 1, so that single precision cannot overflow.
double unit_scale(const Rows& x, const Rows& references) {
  const double largest = std::max(x.largest(), references.largest());
  int exponent = 0;
  std::frexp(largest, &exponent);
  return std::ldexp(1.0, -std::max(exponent, -500));
}

template <class T>
double squared_distance(MatrixIn<T> x, Index row, MatrixIn<T> z, Index other) {
  const T *a = x.row(row).data(), *b = z.row(other).data();
  const Index size = x.cols();
  double total = 0;
#pragma omp simd reduction(+ : total)
  for (Index i = 0; i < size; ++i) {
    const double difference = double(a[i]) - double(b[i]);
    total += difference * difference;
  }
  return total;
}

double squared_distance(const SparseRows& x, Index row, const SparseRows& z, Index other) {
  return sparse_distance<Squared>(x, row, z, other);
}

// The nearest references found so far for each row, nearest first and ties by index.
class Shortlists {
 public:
  Shortlists(Context& context, const Rows& x, const Rows& references, MatrixOut<Index> indices,
             MatrixOut<double> distances)
      : scale(unit_scale(x, references)),
        x_(x),
        references_(references),
        indices_(indices),
        distances_(distances),
        unmeasured_(context.threads()) {
    require(indices.rows() == x.count() && distances.rows() == x.count() &&
                distances.cols() == indices.cols() && indices.cols() > 0,
            "The outputs have the wrong shape.");
    clear(0, x.count());
  }

  // What the rows must be multiplied by for the tiles.
  const double scale;

  // Measures those references of a tile that could enter a list. If `rows` and `columns` are not
  // null, they hold the indices that the tile's own stand for.
  //
  // A pair of sparse rows is slow to measure, and most are soon displaced. So they enter with an
  // upper bound, and are measured when their rows' last tile has been seen.
  void screen(const Tile<float>& tile, const Rounding<float> rounding, const Index* rows,
              const Index* columns, bool skip_self) {
    const float *norms = rounding.column_norms + tile.first_column, error = rounding.bound;
    std::vector<Pair>& unmeasured = unmeasured_[tile.thread];
    x_.visit_with(references_, [&](const auto& x, const auto& references) {
      vectorised([&, norms, error](auto) {
        for (Index offset = 0; offset < tile.rows; ++offset) {
          const Index row = rows ? rows[tile.first_row + offset] : tile.first_row + offset;
          const double* worst = farthest(row);
          // The constant covers products too small for single precision.
          const double slack = error * rounding.row_norms[offset] + 1e-30;
          for (Index first = 0; first < tile.columns; first += kScreened) {
            const auto reach = static_cast<float>(*worst * scale * scale + slack);
            const float* rough = tile.row(offset) + first;
            std::uint32_t hits = 0;
#pragma GCC unroll 1
            for (int lane = 0; lane < kScreened; ++lane) {
              hits |= std::uint32_t{rough[lane] - error * norms[first + lane] <= reach} << lane;
            }
            for (; hits != 0; hits &= hits - 1) {
              const Index column = tile.first_column + first + __builtin_ctz(hits);
              if (column >= tile.first_column + tile.columns) break;
              const Index reference = columns ? columns[column] : column;
              if (skip_self && reference == row) continue;
              if constexpr (std::is_same_v<std::decay_t<decltype(x)>, SparseRows>) {
                const double value = rough[__builtin_ctz(hits)] / scale / scale;
                const double margin =
                    (slack + error * rounding.column_norms[column]) / scale / scale;
                insert(row, reference, value + margin);
                unmeasured.push_back({row, reference, value - margin});
              } else {
                insert(row, reference, squared_distance(x, row, references, reference));
              }
            }
          }
        }
      });
    });
    const bool last = tile.first_column + tile.columns == references_.count();
    const auto room = static_cast<std::size_t>(kMostUnmeasured * tile.rows * indices_.cols());
    if (x_.is_sparse() && (last || unmeasured.size() > room)) measure(tile, unmeasured, last);
  }

  const double* farthest(Index row) { return &distances_(row, distances_.cols() - 1); }
  void take_roots() { distances_ = distances_.cwiseSqrt(); }

 private:
  struct Pair {
    Index row, reference;
    double least;  // its squared distance is no smaller
  };

  // Replaces the bounds in the lists of a tile's rows by distances.
  void measure(const Tile<float>& tile, std::vector<Pair>& pairs, bool last) {
    const auto beaten = [&](const Pair& pair) { return pair.least > *farthest(pair.row); };
    pairs.erase(std::remove_if(pairs.begin(), pairs.end(), beaten), pairs.end());
    clear(tile.first_row, tile.rows);
    for (const auto& [row, reference, least] : pairs) {
      insert(row, reference, squared_distance(x_.sparse(), row, references_.sparse(), reference));
    }
    pairs.clear();
    for (Index row = tile.first_row; !last && row < tile.first_row + tile.rows; ++row) {
      for (Index place = 0; place < indices_.cols() && indices_(row, place) >= 0; ++place) {
        pairs.push_back({row, indices_(row, place), distances_(row, place)});
      }
    }
  }

  void clear(Index first, Index count) {
    indices_.middleRows(first, count).setConstant(-1);
    distances_.middleRows(first, count).setConstant(std::numeric_limits<double>::infinity());
  }

  void insert(Index row, Index reference, double distance) {
    Index *indices = &indices_(row, 0), place = indices_.cols() - 1;
    double* distances = &distances_(row, 0);
    if (distance > distances[place]) return;
    if (distance == distances[place] && reference > indices[place]) return;
    for (; place > 0 && distance < distances[place - 1]; --place) {
      distances[place] = distances[place - 1];
      indices[place] = indices[place - 1];
    }
    for (; place > 0 && distance == distances[place - 1] && reference < indices[place - 1];
         --place) {
      distances[place] = distance;
      indices[place] = indices[place - 1];
    }
    distances[place] = distance;
    indices[place] = reference;
  }

  const Rows &x_, &references_;
  MatrixOut<Index> indices_;
  MatrixOut<double> distances_;
  std::vector<std::vector<Pair>> unmeasured_;  // of each thread
};

// The items of cell c are items[starts[c], starts[c + 1]), in ascending order.
struct ByCell {
  template <class Cells>
  ByCell(const Cells& cells, Index cell_count) : starts(cell_count + 2), items(cells.size()) {
    for (Index item = 0; item < cells.size(); ++item) ++starts[cells[item] + 2];
    std::partial_sum(starts.begin(), starts.end(), starts.begin());
    for (Index item = 0; item < cells.size(); ++item) items[starts[cells[item] + 1]++] = item;
  }
  Index size(Index cell) const { return starts[cell + 1] - starts[cell]; }
  const Index* of(Index cell) const { return items.data() + starts[cell]; }

  std::vector<Index> starts, items;
};

// Calls use(MatrixIn<T>) on a copy of some dense rows.
template <class Use>
void with_copy(const Rows& from, const Index* chosen, Index count, Use use) {
  from.visit_dense([&](const auto& rows) {
    using View = std::decay_t<decltype(rows)>;
    Matrix<typename View::Scalar> copy(count, rows.cols());
    for (Index i = 0; i < count; ++i) copy.row(i) = rows.row(chosen[i]);
    use(View(copy));
  });
}

}  // namespace

void nearest_neighbors(Context& context, const Rows& x, const Rows& references, bool skip_self,
                       MatrixOut<Index> indices, MatrixOut<double> distances) {
  require(indices.cols() <= references.count() - skip_self,
          "There are fewer references than neighbours.");
  if (indices.size() == 0) return;
  Shortlists lists(context, x, references, indices, distances);
  const auto tiles = euclidean_tiles<float>(context, x, references, lists.scale);
  for_each_tile(context, *tiles, Part::kWhole, [&](const Tile<float>& tile) {
    lists.screen(tile, tiles->rounding(tile.thread), nullptr, nullptr, skip_self);
  });
  lists.take_roots();
}

void search_cells(Context& context, const Rows& x, MatrixIn<Index> probes, const Rows& references,
                  VectorIn<Index> cells, bool skip_self, MatrixOut<Index> indices,
                  MatrixOut<double> distances) {
  require(probes.rows() == x.count() && probes.size() > 0 && cells.size() == references.count() &&
              cells.size() > 0,
          "There must be probes for each row, and a cell for each reference.");
  const Index cell_count = 1 + std::max(probes.maxCoeff(), cells.maxCoeff());
  require(std::min(probes.minCoeff(), cells.minCoeff()) >= 0 && cell_count < Index{1} << 24,
          "The number of a cell is out of range.");
  Shortlists lists(context, x, references, indices, distances);
  const ByCell members(cells, cell_count);

  std::vector<bool> probed(cell_count);
  for (const Index cell : probes.reshaped<Eigen::RowMajor>()) probed[cell] = true;
  std::vector<std::optional<DistanceEngine<float>>> engines(cell_count);
  context.parallel_for(cell_count, [&](Index cell, int) {
    if (!probed[cell] || members.size(cell) == 0) return;
    with_copy(references, members.of(cell), members.size(cell),
              [&](const auto& rows) { engines[cell].emplace(rows, lists.scale); });
  });

  std::vector<Queries<float>> queries(context.threads());
  std::vector<Buffer<float>> values(context.threads(), Buffer<float>(kTileRows * kTileColumns));
  // A round takes one probe of each row, so no two tasks share a list.
  for (Index round = 0; round < probes.cols(); ++round) {
    const ByCell visitors(probes.col(round), cell_count);
    std::vector<std::pair<Index, Index>> blocks;  // a cell, and the first of some of its visitors
    for (Index cell = 0; cell < cell_count; ++cell) {
      for (Index first = 0; engines[cell] && first < visitors.size(cell); first += kTileRows) {
        blocks.emplace_back(cell, first);
      }
    }
    context.parallel_for(blocks.size(), [&](Index task, int thread) {
      const Index cell = blocks[task].first, skipped = blocks[task].second;
      const Index *rows = visitors.of(cell) + skipped,
                  count = std::min(kTileRows, visitors.size(cell) - skipped);
      const DistanceEngine<float>& engine = *engines[cell];
      with_copy(x, rows, count,
                [&](const auto& copy) { engine.load(copy, 0, count, queries[thread]); });
      for (Index i = 0; i < count; ++i) __builtin_prefetch(lists.farthest(rows[i]));
      const Rounding<float> rounding{engine.error_bound(), queries[thread].norms.data(),
                                     engine.norms()};
      for (Index first = 0; first < engine.size(); first += kTileColumns) {
        const Tile<float> tile{0,
                               count,
                               first,
                               std::min(kTileColumns, engine.size() - first),
                               values[thread].data(),
                               thread};
        engine.squared_distances(queries[thread], first, tile.columns, tile.values, kTileColumns);
        lists.screen(tile, rounding, rows, members.of(cell), skip_self);
        context.checkpoint();
      }
    });
    context.advance(1.0 / static_cast<double>(probes.cols()));
  }
  lists.take_roots();
}

}  // namespace ambilearn
