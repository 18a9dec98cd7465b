#include "core/distance/tiles.hpp"

#if defined(__SSE2__)
#include <emmintrin.h>
#endif

#include "core/distance/sparse_tiles.hpp"

namespace ambilearn {
namespace {

// Squared distances between dense rows, from their products.
template <class T>
class ProductTiles final : public TileSource<T> {
 public:
  ProductTiles(Context& context, const Rows& x, const Rows& z, double scale)
      : TileSource<T>(x, z),
        x_(x),
        engine_(z.visit_dense([=](const auto& rows) { return DistanceEngine<T>(rows, scale); })),
        queries_(context.threads()) {}

  void load(Index first, Index count, int thread) override {
    x_.visit_dense([&](const auto& rows) { engine_.load(rows, first, count, queries_[thread]); });
  }
  void fill(Index first, Index count, T* out, int thread) override {
    engine_.squared_distances(queries_[thread], first, count, out, kTileColumns);
  }
  Rounding<T> rounding(int thread) const override {
    return {engine_.error_bound(), queries_[thread].norms.data(), engine_.norms()};
  }

 private:
  const Rows& x_;
  DistanceEngine<T> engine_;
  std::vector<Queries<T>> queries_;
};

// Copies `count` values that are `stride` apart to consecutive places. Whole cache lines bypass the
// cache, which spares reading them from memory only to overwrite them.
template <class T>
void stream_column(const T* source, Index stride, Index count, T* target) {
  Index i = 0;
#if defined(__SSE2__)
  constexpr Index kLine = 64 / sizeof(T);
  for (; i < count && reinterpret_cast<std::uintptr_t>(target + i) % 64 != 0; ++i) {
    target[i] = source[i * stride];
  }
  for (; i + kLine <= count; i += kLine) {
    for (Index j = i; j < i + kLine; j += kLine / 4) {
      const T* from = source + j * stride;
      if constexpr (std::is_same_v<T, double>) {
        _mm_stream_pd(target + j, _mm_setr_pd(from[0], from[stride]));
      } else {
        _mm_stream_ps(target + j,
                      _mm_setr_ps(from[0], from[stride], from[2 * stride], from[3 * stride]));
      }
    }
  }
#endif
  for (; i < count; ++i) target[i] = source[i * stride];
}

}  // namespace

template <class T>
std::unique_ptr<TileSource<T>> euclidean_tiles(Context& context, const Rows& x, const Rows& z,
                                               double scale) {
  if (x.is_sparse()) return sparse_tiles<T, Squared>(context, x, z, scale);
  return std::make_unique<ProductTiles<T>>(context, x, z, scale);
}

template <class T>
void for_each_tile(Context& context, TileSource<T>& source, Part part,
                   const TileVisitor<T>& visit) {
  std::vector<Buffer<T>> values(context.threads());
  const Index blocks = block_count(source.rows, kTileRows);
  context.parallel_for(blocks, [&](Index task, int thread) {
    const Index first_row = task * kTileRows;
    const Index count = std::min(kTileRows, source.rows - first_row);
    const Index end = part == Part::kLower ? first_row + count : source.columns;
    source.load(first_row, count, thread);
    values[thread].resize(kTileRows * kTileColumns);
    for (Index first = 0; first < end; first += kTileColumns) {
      const Index columns = std::min(kTileColumns, end - first);
      source.fill(first, columns, values[thread].data(), thread);
      visit(Tile<T>{first_row, count, first, columns, values[thread].data(), thread});
      context.checkpoint();
    }
    context.advance(1.0 / static_cast<double>(blocks));
  });
}

template <class T>
void mirror(const Tile<T>& tile, MatrixOut<T> matrix) {
  const Index end = std::min(tile.first_column + tile.columns, tile.first_row);
  for (Index column = tile.first_column; column < end; ++column) {
    // The two ends share their lines with other tiles, and are stored in the ordinary way.
    const T* ahead = &matrix(std::min(column + 8, end), tile.first_row);
    __builtin_prefetch(ahead, 1);
    __builtin_prefetch(ahead + tile.rows - 1, 1);
    stream_column(&matrix(tile.first_row, column), matrix.outerStride(), tile.rows,
                  &matrix(column, tile.first_row));
  }
  std::atomic_thread_fence(std::memory_order_seq_cst);
}

#define AMBILEARN_INSTANTIATE(T)                                                                 \
  template std::unique_ptr<TileSource<T>> euclidean_tiles<T>(Context&, const Rows&, const Rows&, \
                                                             double);                            \
  template void for_each_tile<T>(Context&, TileSource<T>&, Part, const TileVisitor<T>&);         \
  template void mirror<T>(const Tile<T>&, MatrixOut<T>);
AMBILEARN_INSTANTIATE(float)
AMBILEARN_INSTANTIATE(double)

}  // namespace ambilearn
