// The loaded rows lie side by side in the lanes of registers, with one line of lanes for each
// column that any of them uses. A reference then adds up its overlap with all of them from the
// lines that it names. This is as fast for common columns as for rare ones, which an inverted index
// is not.
//
// Sparse rows cannot be centred, so the overlap may cancel most of the two norms. Such a pair is
// measured again term by term, which gives every distance a small relative error.
#include "core/distance/sparse_tiles.hpp"

#include <array>

namespace ambilearn {
namespace {

constexpr int kRegisters = 6;  // of sums, held at once
constexpr Index kStrip = 32;   // references whose distances stay in the first cache

template <class T, class Metric>
class SparseTiles final : public TileSource<T> {
 public:
  SparseTiles(Context& context, const Rows& x, const Rows& z, double scale)
      : TileSource<T>(x, z),
        x_(x.sparse()),
        z_(z.sparse()),
        scale_(scale),
        norms_(round_up(z_.count, kPanelWidth<T>)),
        blocks_(context.threads()) {
    for (Index row = 0; row < z_.count; ++row) {
      norms_[row] = norm(z_, row);
      longest_ = std::max(longest_, z_.starts[row + 1] - z_.starts[row]);
    }
  }

  void load(Index first, Index count, int thread) override {
    Block& block = blocks_[thread];
    block.lines.resize(x_.width, kAbsent);
    block.shared.resize(longest_);
    for (Index entry = x_.starts[block.first]; entry < x_.starts[block.first + block.count];
         ++entry) {
      block.lines[x_.columns[entry]] = kAbsent;
    }
    block.first = first;
    block.count = count;
    std::int32_t used = 0;
    for (Index entry = x_.starts[first]; entry < x_.starts[first + count]; ++entry) {
      std::int32_t& line = block.lines[x_.columns[entry]];
      if (line == kAbsent) line = used++;
    }
    block.values.assign(used * kTileRows, T(0));
    for (Index lane = 0; lane < count; ++lane) {
      block.norms[lane] = norm(x_, first + lane);
      for (Index entry = x_.starts[first + lane]; entry < x_.starts[first + lane + 1]; ++entry) {
        block.values[block.lines[x_.columns[entry]] * kTileRows + lane] = value(x_, entry);
      }
    }
  }

  void fill(Index first, Index count, T* out, int thread) override {
    Block& block = blocks_[thread];
    for (Index offset = 0; offset < count; offset += kStrip) {
      const Index size = std::min(kStrip, count - offset);
      const bool cancelled = vectorised([&](auto width) {
        bool any = false;
        for (Index i = 0; i < size; ++i) {
          T* column = &block.strip[i * kTileRows];
          sum_overlaps(width, block, first + offset + i, column);
          any |= subtract_overlaps(block, norms_[first + offset + i], column);
        }
        return any;
      });
      for (Index row = 0, rows = block.count; row < rows; ++row) {
        T* target = out + row * kTileColumns + offset;
#pragma GCC unroll 4
        for (Index i = 0; i < size; ++i) target[i] = block.strip[i * kTileRows + row];
      }
      if (cancelled) measure_again(block, first + offset, size, out + offset);
    }
  }

  Rounding<T> rounding(int thread) const override {
    const T bound = T(2 * longest_ + 16) * std::numeric_limits<T>::epsilon();
    return {bound, blocks_[thread].norms.data(), norms_.data()};
  }

 private:
  static constexpr std::int32_t kAbsent = -1;
  // A distance below this share of the two norms has lost too many digits.
  static constexpr T kTrusted = std::is_same_v<T, float> ? 1. / 32 : 1. / 4096;

  struct Entry {
    std::int32_t line;
    T value;
  };
  struct alignas(64) Block {
    std::array<T, kStrip * kTileRows> strip;
    std::array<T, kTileRows> norms;
    Index first = 0, count = 0;
    std::vector<std::int32_t> lines;  // of each column
    Buffer<T> values;
    std::vector<Entry> shared;
  };

  T value(const SparseRows& rows, Index entry) const { return T(rows.values[entry] * scale_); }

  T norm(const SparseRows& rows, Index row) const {
    double total = 0;
    for (Index entry = rows.starts[row]; entry < rows.starts[row + 1]; ++entry) {
      total += Metric::term(rows.values[entry] * scale_, 0.0);
    }
    return T(total);
  }

  template <class Width>
  void sum_overlaps(Width, Block& block, Index reference, T* out) const {
    using L = Lanes<T, Width>;
    static_assert(kTileRows % (kRegisters * L::count) == 0);
    Entry *const shared = block.shared.data(), *end = shared;
    const std::int32_t *lines = block.lines.data(), *columns = z_.columns;
    const double *values = z_.values, scale = scale_;
    for (Index entry = z_.starts[reference], last = z_.starts[reference + 1]; entry < last;
         ++entry) {
      const std::int32_t line = lines[columns[entry]];
      *end = {line, T(values[entry] * scale)};
      end += line != kAbsent;
    }
    for (Index lane = 0; lane < block.count; lane += kRegisters * L::count) {
      typename L::Type sums[kRegisters] = {};
      const T* lanes = block.values.data();
      for (const Entry* entry = shared; entry != end; ++entry) {
        const T* line = lanes + entry->line * kTileRows + lane;
#pragma GCC unroll 6
        for (int i = 0; i < kRegisters; ++i) {
          sums[i] += Metric::overlap(entry->value, L::load(line + i * L::count));
        }
      }
#pragma GCC unroll 6
      for (int i = 0; i < kRegisters; ++i) L::store(out + lane + i * L::count, sums[i]);
    }
  }

  // Turns overlaps into distances. One that cannot be trusted becomes -1, and the result is true.
  static bool subtract_overlaps(const Block& block, T column_norm, T* column) {
    const T* row_norms = block.norms.data();
    const Index rows = block.count;
    std::conditional_t<sizeof(T) == 8, std::int64_t, std::int32_t> doubts = 0;
    for (Index row = 0; row < rows; ++row) {
      const T norms = row_norms[row] + column_norm;
      const T distance = norms - T(Metric::kOverlap) * column[row];
      const bool doubtful = distance < kTrusted * norms + T(Metric::kLeast);
      column[row] = doubtful ? T(-1) : distance;
      doubts += doubtful;
    }
    return doubts > 0;
  }

  void measure_again(const Block& block, Index first, Index size, T* out) const {
    for (Index row = 0; row < block.count; ++row, out += kTileColumns) {
      for (Index i = 0; i < size; ++i) {
        if (out[i] < 0)
          out[i] = T(sparse_distance<Metric>(x_, block.first + row, z_, first + i, scale_));
      }
    }
  }

  const SparseRows x_, z_;
  double scale_;
  Index longest_ = 0;
  Buffer<T> norms_;
  std::vector<Block> blocks_;
};

}  // namespace

template <class T, class Metric>
std::unique_ptr<TileSource<T>> sparse_tiles(Context& context, const Rows& x, const Rows& z,
                                            double scale) {
  return std::make_unique<SparseTiles<T, Metric>>(context, x, z, scale);
}

#define AMBILEARN_INSTANTIATE(T, Metric)                                                 \
  template std::unique_ptr<TileSource<T>> sparse_tiles<T, Metric>(Context&, const Rows&, \
                                                                  const Rows&, double);
AMBILEARN_INSTANTIATE(double, Squared)
AMBILEARN_INSTANTIATE(float, Squared)
AMBILEARN_INSTANTIATE(float, Manhattan)
AMBILEARN_INSTANTIATE(float, ChiSquare)

}  // namespace ambilearn
