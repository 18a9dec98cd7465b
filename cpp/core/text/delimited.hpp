// Cuts CSV text into cells as Python's `csv` does, and reads plain numbers as `float` does.
//
// It takes regular text only, and gives up on anything that deserves a message.
#pragma once

#include <string>
#include <string_view>

#include "core/runtime/matrix.hpp"

namespace ambilearn {

// How a column is read. A column of numbers becomes kFractions at its first decimal mark, and
// kSkipped at its first cell that is no plain number. Codes such as 007 are none.
enum ColumnKind : std::int8_t { kSkipped, kTexts, kNumbers, kFractions };

struct Dialect {
  char separator, decimal;
  std::vector<std::string> blanks;  // in lower case: these are NaN among numbers
};

struct DelimitedRows {
  bool regular = true;
  Index bytes = 0, line_count = 0;  // what was read; a last row without its line end is left
  std::vector<Index> lines;         // on which each row starts, from 0; blank rows are passed over
  std::string texts;                // each ends in NUL; equal cells mostly share one
  std::vector<std::int32_t> codes;  // rows x kTexts columns: places among `texts`
};

// Row i's number in column j goes to numbers(j, first_row + i).
DelimitedRows read_delimited(std::string_view text, const Dialect& dialect,
                             VectorOut<std::int8_t> kinds, MatrixOut<double> numbers,
                             Index first_row);

}  // namespace ambilearn
