// A CSR matrix in somebody else's memory.
#pragma once

#include "core/runtime/matrix.hpp"

namespace ambilearn {

// No row names a column twice.
struct SparseRows {
  // Checks every offset and index.
  SparseRows(VectorIn<Index> starts, VectorIn<std::int32_t> columns, VectorIn<double> values,
             Index width);

  double diagonal(Index row) const;
  double squared_norm(Index row) const;
  double dot(Index row, const double* dense) const;
  void add_to(Index row, double factor, double* dense) const;

  Index count, width;
  const Index* starts;
  const std::int32_t* columns;
  const double* values;
};

}  // namespace ambilearn
