// Walks through a matrix of distances one tile at a time.
#pragma once

#include "core/distance/engine.hpp"

namespace ambilearn {

// Squared distances from rows [first_row, +rows) to references [first_column, +columns).
template <class T>
struct Tile {
  Index first_row, rows, first_column, columns;
  T* values;
  const T* row_norms;
  int thread;

  T* row(Index index) const { return values + index * kTileColumns; }
};

// With kLower the rows are the references, and tiles stop at the end of each row block's diagonal.
enum class Part { kWhole, kLower };

// Calls visit(tile) in parallel over blocks of kTileRows rows. One thread takes all the tiles of a
// block, from left to right.
template <class T, class Source, class Visit>
void for_each_tile(Context& context, const DistanceEngine<T>& engine,
                   const Eigen::Ref<const Matrix<Source>>& rows, Part part, Visit visit) {
  std::vector<Queries<T>> queries(context.threads());
  std::vector<Buffer<T>> values(context.threads());
  const Index blocks = block_count(rows.rows(), kTileRows);
  context.parallel_for(blocks, [&](Index task, int thread) {
    const Index first_row = task * kTileRows;
    const Index count = std::min(kTileRows, rows.rows() - first_row);
    const Index end = part == Part::kLower ? first_row + count : engine.size();
    engine.load(rows, first_row, count, queries[thread]);
    values[thread].resize(kTileRows * kTileColumns);
    for (Index first = 0; first < end; first += kTileColumns) {
      const Index columns = std::min(kTileColumns, end - first);
      T* out = values[thread].data();
      engine.squared_distances(queries[thread], first, columns, out, kTileColumns);
      visit(Tile<T>{first_row, count, first, columns, out, queries[thread].norms.data(), thread});
      context.checkpoint();
    }
    context.advance(1.0 / static_cast<double>(blocks));
  });
}

}  // namespace ambilearn
