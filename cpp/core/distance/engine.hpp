// The tiled engine behind every Euclidean distance in the core.
//
// A squared distance is |x|^2 + |z|^2 - 2 x.z, so a tile of them is one small matrix product, and
// the caller reduces it while it is in cache. Rows are centred on the references' mean first, which
// keeps the cancellation small for data far from the origin. What cancels to within rounding
// becomes exactly zero, so equal rows are at distance zero and no value is negative.
#pragma once

#include <limits>

#include "core/linalg/panels.hpp"
#include "core/runtime/parallel.hpp"

namespace ambilearn {

constexpr Index kTileRows = 96;
constexpr Index kTileColumns = 256;

// A block of rows made ready for one engine. Keep one a thread and load it again and again.
template <class T>
struct Queries {
  Index count = 0;
  Buffer<T> values;  // -2 (x - centre)
  Buffer<T> norms;   // |x - centre|^2
};

// Computes in T. Rows may be given in another precision, and are multiplied by `scale`.
template <class T>
class DistanceEngine {
 public:
  template <class Source>
  explicit DistanceEngine(const Eigen::Ref<const Matrix<Source>>& references, double scale = 1)
      : scale_(scale), centre_(Vector<double>::Zero(references.cols())) {
    const Index count = references.rows();
    for (Index row = 0; row < count; ++row) {
      centre_ += references.row(row).transpose().template cast<double>();
    }
    centre_ /= static_cast<double>(std::max<Index>(count, 1));
    references_.reset(features(), count);
    norms_.assign(references_.padded_columns(), T(0));
    std::vector<T> centred(features());
    for (Index row = 0; row < count; ++row) {
      norms_[row] = centre_row(references.row(row).data(), 1, centred.data());
      references_.set_column(row, centred.data());
    }
  }

  Index size() const { return references_.columns(); }
  Index features() const { return centre_.size(); }
  const T* norms() const { return norms_.data(); }
  // No squared distance is off by more than this times the sum of the two norms.
  T error_bound() const { return T(4 * features() + 16) * std::numeric_limits<T>::epsilon(); }

  template <class Source>
  void load(const Eigen::Ref<const Matrix<Source>>& rows, Index first, Index count,
            Queries<T>& queries) const {
    require(rows.cols() == features(), "The two sets of rows differ in width.");
    queries.count = count;
    queries.values.resize(count * features());
    queries.norms.resize(count);
    for (Index row = 0; row < count; ++row) {
      T* target = queries.values.data() + row * features();
      queries.norms[row] = centre_row(rows.row(first + row).data(), -2, target);
    }
  }

  // Squared distances from the queries to references [first, first + count). `first` is a multiple
  // of kPanelWidth<T>, and rows of `out` need room for `count` rounded up to one.
  void squared_distances(const Queries<T>& queries, Index first, Index count, T* out,
                         Index out_stride) const;

 private:
  // Writes factor * (row - centre) and returns |row - centre|^2.
  template <class Source>
  T centre_row(const Source* row, T factor, T* target) const {
    Eigen::Map<Vector<T>> centred(target, features());
    const Eigen::Map<const Vector<Source>> source(row, features());
    centred = ((source.template cast<double>() - centre_) * scale_).template cast<T>();
    const T norm = centred.squaredNorm();
    centred *= factor;
    return norm;
  }

  double scale_;
  Vector<double> centre_;
  Panels<T> references_;
  Buffer<T> norms_;
};

}  // namespace ambilearn
