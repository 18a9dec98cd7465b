// Walks through a matrix of distances one tile at a time, whatever the metric and the form of rows.
#pragma once

#include <memory>

#include "core/distance/engine.hpp"
#include "core/linalg/rows.hpp"

namespace ambilearn {

// No distance is off by more than `bound` times the sum of its two norms.
template <class T>
struct Rounding {
  T bound;
  const T *row_norms, *column_norms;  // of the loaded rows; of all references, padded to a panel
};

// Makes the distances from the rows x to the references z. It has scratch space for each thread.
template <class T>
class TileSource {
 public:
  TileSource(const Rows& x, const Rows& z) : rows(x.count()), columns(z.count()) {
    require(x.width() == z.width(), "The two sets of rows differ in width.");
  }
  virtual ~TileSource() = default;

  // Makes at most kTileRows rows ready.
  virtual void load(Index first, Index count, int thread) = 0;
  // Writes their distances to at most kTileColumns references, in rows of that length. `first` is a
  // multiple of it.
  virtual void fill(Index first, Index count, T* out, int thread) = 0;
  // Only a source that subtracts from norms has this.
  virtual Rounding<T> rounding(int) const { throw std::logic_error("These tiles have no norms."); }

  const Index rows, columns;
};

// Squared Euclidean distances between two dense or two sparse sets of rows, each times `scale`.
template <class T>
std::unique_ptr<TileSource<T>> euclidean_tiles(Context& context, const Rows& x, const Rows& z,
                                               double scale = 1);

// The distances from rows [first_row, +rows) to references [first_column, +columns).
template <class T>
struct Tile {
  Index first_row, rows, first_column, columns;
  T* values;
  int thread;

  T* row(Index index) const { return values + index * kTileColumns; }
};

template <class T>
using TileVisitor = std::function<void(const Tile<std::common_type_t<T>>&)>;

// With kLower the rows are the references, and tiles stop at the end of each row block's diagonal.
enum class Part { kWhole, kLower };

// Calls visit(tile) in parallel over blocks of kTileRows rows. One thread takes all the tiles of a
// block, from left to right.
template <class T>
void for_each_tile(Context& context, TileSource<T>& source, Part part, const TileVisitor<T>& visit);

// Copies the part of a written tile that lies left of its rows' diagonal block to the other side.
template <class T>
void mirror(const Tile<T>& tile, MatrixOut<T> matrix);

}  // namespace ambilearn
