#include "core/linalg/rows.hpp"

#include <functional>

namespace ambilearn {

Rows::Rows(MatrixIn<float> rows)
    : form_(std::in_place_type<Dense<float>>, rows), count_(rows.rows()), width_(rows.cols()) {}

Rows::Rows(MatrixIn<double> rows)
    : form_(std::in_place_type<Dense<double>>, rows), count_(rows.rows()), width_(rows.cols()) {}

Rows::Rows(const SparseRows& rows)
    : form_(std::in_place_type<SparseRows>, rows), count_(rows.count), width_(rows.width) {
  for (Index row = 0; row < count_; ++row) {
    const std::int32_t* end = rows.columns + rows.starts[row + 1];
    require(std::adjacent_find(rows.columns + rows.starts[row], end, std::greater_equal<>()) == end,
            "The columns of a sparse row do not ascend.");
  }
}

double Rows::largest() const {
  if (!is_sparse()) {
    return visit_dense([](const auto& rows) -> double { return rows.cwiseAbs().maxCoeff(); });
  }
  const Eigen::Map<const Vector<double>> values(sparse().values, sparse().starts[count_]);
  return values.size() > 0 ? values.cwiseAbs().maxCoeff() : 0;
}

}  // namespace ambilearn
