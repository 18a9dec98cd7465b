// Rows in any form that the core reads, so that one kernel serves them all.
#pragma once

#include <variant>

#include "core/linalg/sparse.hpp"

namespace ambilearn {

// A view of somebody else's memory: dense in either precision, or sparse.
class Rows {
 public:
  explicit Rows(MatrixIn<float> rows);
  explicit Rows(MatrixIn<double> rows);
  // Checks that each row's columns ascend.
  explicit Rows(const SparseRows& rows);

  Index count() const { return count_; }
  Index width() const { return width_; }
  // The largest magnitude of an entry.
  double largest() const;

  bool is_sparse() const { return std::holds_alternative<SparseRows>(form_); }
  const SparseRows& sparse() const { return as<SparseRows>(); }
  // Returns visit(MatrixIn<T>), for the T of these dense rows.
  template <class Visit>
  auto visit_dense(Visit visit) const {
    if (std::holds_alternative<Dense<float>>(form_)) return visit(as<Dense<float>>());
    return visit(as<Dense<double>>());
  }
  // Calls visit(these rows, the others), which must have the same form.
  template <class Visit>
  void visit_with(const Rows& others, Visit visit) const {
    std::visit([&](const auto& rows) { visit(rows, others.as<std::decay_t<decltype(rows)>>()); },
               form_);
  }

 private:
  template <class T>
  using Dense = Eigen::Ref<const Matrix<T>>;

  template <class Form>
  const Form& as() const {
    require(std::holds_alternative<Form>(form_), "The two sets of rows differ in form.");
    return *std::get_if<Form>(&form_);
  }

  std::variant<Dense<float>, Dense<double>, SparseRows> form_;
  Index count_, width_;
};

}  // namespace ambilearn
