// An upper triangular U with U U' = inverse(G), for a Gram matrix G that gains and loses rows.
//
// This is a Cholesky factor kept inverted, as in Goldfarb and Idnani's method: applying it is two
// products in one pass over memory, with none of the serial dependence of a triangular solve.
#pragma once

#include "core/coding/dictionary.hpp"

namespace ambilearn {

// Vectors given to and taken from the factor are zero-padded to `padded_size()`.
template <class T>
class InverseFactor {
 public:
  Index size() const { return size_; }
  Index padded_size() const { return round_up(size_ + 1, kGroup); }
  void clear() { size_ = 0; }

  // Sets out = inverse(G) * in, and returns in . out.
  T solve(const T* in, T* out) const;
  // Adds a row with inner products g, given solved = inverse(G) * g and its squared distance from
  // the span of the others.
  void append(const T* solved, T pivot);
  // Removes a row. `solved`, the solution of a system in the old G, becomes that of the same system
  // without the row. Returns how much its `in . out` falls.
  T remove(Index row, T* solved);

 private:
  // Columns are stored in groups of equal, padded length.
  static Index length(Index column) { return round_up(column + 1, kGroup); }
  static Index offset(Index column) {
    const Index group = column / kGroup;
    return kGroup * (group + 1) * (kGroup * group / 2 + column % kGroup);
  }

  Index size_ = 0;
  Buffer<T> values_, carry_;
};

}  // namespace ambilearn
