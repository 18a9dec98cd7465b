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
constexpr Index kMerged = 48;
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
  const auto term = [=](Index i) {
    const double difference = double(a[i]) - double(b[i]);
    return difference * difference;
  };
  // Four terms a step, so that few additions wait for the one before.
  const Index quarter = size / 16 * 4;
  double total = 0;
#pragma omp simd reduction(+ : total)
  for (Index i = 0; i < quarter; ++i) {
    total += (term(i) + term(i + quarter)) + (term(i + 2 * quarter) + term(i + 3 * quarter));
  }
  for (Index i = 4 * quarter; i < size; ++i) total += term(i);
  return total;
}

double squared_distance(const SparseRows& x, Index row, const SparseRows& z, Index other) {
  return sparse_distance<Squared>(x, row, z, other);
}

// One row of a tile. A value is off by at most its margin.
struct Estimates {
  const float *values, *norms;
  Index size;
  float error;
  double slack;

  double margin(Index column) const { return slack + error * norms[column]; }

  // Lists the columns that could lie within `reach` and be among the `wanted` nearest.
  AMBILEARN_INLINE Index nominate(double reach, Index wanted, std::int32_t* hits) const {
    auto limit = static_cast<float>(reach + slack);
    const Index count = count_below(limit, -error);
    if (count == 0) return 0;
    if (count > wanted + wanted / 2 + 4) {
      limit = std::min(limit, static_cast<float>(ceiling(wanted) + 2 * slack));
    }
    Index found = 0;
    for (Index first = 0; first < size; first += 2 * kScreened) {
      std::uint64_t bits = lanes_below(first, limit);
      if (first + kScreened < size) bits |= lanes_below(first + kScreened, limit) << kScreened;
      for (; bits != 0; bits &= bits - 1) hits[found++] = first + __builtin_ctzll(bits);
    }
    while (found > 0 && hits[found - 1] >= size) --found;  // the padding
    return found;
  }

 private:
  std::uint64_t lanes_below(Index first, float limit) const {
    std::uint32_t bits = 0;
#pragma GCC unroll 1
    for (int lane = 0; lane < kScreened; ++lane) {
      bits |= std::uint32_t{values[first + lane] - error * norms[first + lane] <= limit} << lane;
    }
    return bits;
  }

  Index count_below(float limit, float sign) const {
    std::int32_t count = 0;
#pragma omp simd reduction(+ : count)
    for (Index i = 0; i < size; ++i) count += values[i] + sign * norms[i] <= limit;
    return count;
  }

  // A bound on `wanted` of the values with their columns' margins, and on few more, by bisection.
  AMBILEARN_INLINE float ceiling(Index wanted) const {
    auto least = ordered(std::numeric_limits<float>::infinity()), most = ordered(0.f);
#pragma omp simd reduction(min : least) reduction(max : most)
    for (Index i = 0; i < size; ++i) {
      const auto value = ordered(values[i] + error * norms[i]);
      least = value < least ? value : least;
      most = value > most ? value : most;
    }
    float low = from_ordered<float>(least), high = from_ordered<float>(most);
    if (wanted == 1) return low;
    for (int step = 0; step < 12; ++step) {
      const float middle = (low + high) / 2;
      const Index count = count_below(middle, error);
      (count < wanted ? low : high) = middle;
      if (count >= wanted && count <= wanted + wanted / 4 + 1) break;
    }
    return high;
  }
};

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
        unmeasured_(context.threads()),
        shifts_(context.threads(), Buffer<Index>(indices.cols() + kScreened)) {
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
    std::vector<Pair>& unmeasured = unmeasured_[tile.thread];
    x_.visit_with(references_, [&](const auto& x, const auto& references) {
      vectorised([&](auto) {
        for (Index offset = 0; offset < tile.rows; ++offset) {
          const Index row = rows ? rows[tile.first_row + offset] : tile.first_row + offset;
          // The constant covers products too small for single precision.
          const Estimates rough{tile.row(offset), rounding.column_norms + tile.first_column,
                                tile.columns, rounding.bound,
                                rounding.bound * rounding.row_norms[offset] + 1e-30};
          std::int32_t hits[kTileColumns + kScreened];
          const Index count =
              rough.nominate(*farthest(row) * scale * scale, indices_.cols() + skip_self, hits);
          for (Index first = 0; first < count; first += kMerged) {
            Batch batch;
            for (Index hit = first; hit < std::min(count, first + kMerged); ++hit) {
              const Index column = tile.first_column + hits[hit];
              const Index reference = columns ? columns[column] : column;
              if (skip_self && reference == row) continue;
              if constexpr (std::is_same_v<std::decay_t<decltype(x)>, SparseRows>) {
                const double value = rough.values[hits[hit]] / scale / scale;
                const double margin = rough.margin(hits[hit]) / scale / scale;
                offer(row, reference, value + margin, batch);
                unmeasured.push_back({row, reference, value - margin});
              } else {
                offer(row, reference, squared_distance(x, row, references, reference), batch);
              }
            }
            merge(row, batch, tile.thread);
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

  // New entries for one list.
  struct Batch {
    Index size = 0, references[kMerged];
    double distances[kMerged];
  };

  // Replaces the bounds in the lists of a tile's rows by distances.
  void measure(const Tile<float>& tile, std::vector<Pair>& pairs, bool last) {
    const auto beaten = [&](const Pair& pair) { return pair.least > *farthest(pair.row); };
    pairs.erase(std::remove_if(pairs.begin(), pairs.end(), beaten), pairs.end());
    clear(tile.first_row, tile.rows);
    for (const auto& [row, reference, least] : pairs) {
      Batch batch;
      const double distance = squared_distance(x_.sparse(), row, references_.sparse(), reference);
      offer(row, reference, distance, batch);
      merge(row, batch, tile.thread);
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

  static bool precedes(double distance, Index reference, double other_distance, Index other) {
    return (distance < other_distance) | ((distance == other_distance) & (reference < other));
  }

  void offer(Index row, Index reference, double distance, Batch& batch) {
    batch.references[batch.size] = reference;
    batch.distances[batch.size] = distance;
    batch.size += precedes(distance, reference, *farthest(row), indices_(row, indices_.cols() - 1));
  }

  // An entry's new place is the number of those that precede it. Counting them takes no branch
  // that depends on the data, which makes it several times faster than inserting one by one.
  AMBILEARN_INLINE void merge(Index row, const Batch& batch, int thread) {
    if (batch.size == 0) return;
    const Index size = indices_.cols();
    Index *indices = &indices_(row, 0), *shifts = shifts_[thread].data(), places[kMerged];
    double* distances = &distances_(row, 0);
    std::fill_n(shifts, size, 0);
    Index least = size;
    for (Index i = 0; i < batch.size; ++i) {
      const double distance = batch.distances[i];
      const Index reference = batch.references[i];
      Index place = size;
#pragma omp simd reduction(+ : place)
      for (Index old = 0; old < size; ++old) {
        const Index ahead = precedes(distance, reference, distances[old], indices[old]);
        shifts[old] += ahead;
        place -= ahead;
      }
      least = std::min(least, place);
#pragma omp simd reduction(+ : place)
      for (Index j = 0; j < batch.size; ++j) {
        place += precedes(batch.distances[j], batch.references[j], distance, reference);
      }
      places[i] = place;
    }
    // What drops out lands on the last place, and is overwritten by what belongs there.
    for (Index old = size - 1; old >= least; --old) {
      const Index place = std::min(old + shifts[old], size - 1);
      distances[place] = distances[old];
      indices[place] = indices[old];
    }
    for (Index i = 0; i < batch.size; ++i) {
      if (places[i] >= size) continue;
      distances[places[i]] = batch.distances[i];
      indices[places[i]] = batch.references[i];
    }
  }

  const Rows &x_, &references_;
  MatrixOut<Index> indices_;
  MatrixOut<double> distances_;
  std::vector<std::vector<Pair>> unmeasured_;  // of each thread
  std::vector<Buffer<Index>> shifts_;          // likewise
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
