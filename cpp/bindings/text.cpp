#include "bindings/bindings.hpp"
#include "core/text/delimited.hpp"

namespace ambilearn {
namespace {

template <class T>
py::array_t<T> copy_to_array(const std::vector<T>& values) {
  return py::array_t<T>(static_cast<py::ssize_t>(values.size()), values.data());
}

}  // namespace

void bind_text(py::module_& module) {
  py::class_<Dialect>(module, "Dialect", "How a CSV file writes its cells and numbers.")
      .def(py::init<char, char, std::vector<std::string>>(), "separator"_a, "decimal"_a,
           "blanks"_a);
  py::class_<DelimitedRows>(module, "DelimitedRows", "The rows of a piece of CSV text.")
      .def_readonly("regular", &DelimitedRows::regular)
      .def_readonly("bytes", &DelimitedRows::bytes)
      .def_readonly("line_count", &DelimitedRows::line_count)
      .def_readonly("texts", &DelimitedRows::texts)
      .def_property_readonly("lines", [](const DelimitedRows& r) { return copy_to_array(r.lines); })
      .def_property_readonly("codes",
                             [](const DelimitedRows& r) { return copy_to_array(r.codes); });
  module.def("read_delimited", &read_delimited, "text"_a, "dialect"_a, "kinds"_a, "numbers"_a,
             "first_row"_a, WithoutGil(), "Write the rows' numbers, and return their texts.");
}

}  // namespace ambilearn
