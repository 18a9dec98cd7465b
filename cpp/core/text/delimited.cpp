#include "core/text/delimited.hpp"

#include <charconv>
#include <cmath>
#include <cstdlib>
#include <cstring>
#include <limits>

namespace ambilearn {
namespace {

constexpr double kPowersOfTen[] = {1e0, 1e1, 1e2,  1e3,  1e4,  1e5,  1e6,  1e7,
                                   1e8, 1e9, 1e10, 1e11, 1e12, 1e13, 1e14, 1e15};
constexpr Index kExactDigits = 15;
constexpr std::size_t kRememberedTexts = 1 << 14;

// Without its quotes and outer spaces. The byte at `end` is still within the text.
struct Cell {
  const char *begin, *end;
  bool escaped;  // whether "" stands for one quote in it

  std::string_view view() const { return {begin, static_cast<std::size_t>(end - begin)}; }
};

enum class Row { kFilled, kBlank, kUnfinished, kIrregular };

bool is_digit(char c) { return c >= '0' && c <= '9'; }

// Whether the character that starts with this byte of UTF-8 could be white space.
bool may_be_space(unsigned char c) { return c <= ' ' || c == 0xC2 || (c >= 0xE1 && c <= 0xE3); }

// The first `mark`, line feed or carriage return. There must be one before `end`.
const char* find_stop(const char* at, const char* end, char mark) {
#if __BYTE_ORDER__ == __ORDER_LITTLE_ENDIAN__
  // Eight bytes at once, so that the varying length of a cell costs no wrong branch.
  constexpr std::uint64_t kOnes = 0x0101010101010101;
  for (std::uint64_t word; end - at >= 8; at += 8) {
    std::memcpy(&word, at, 8);
    const auto equal = [word](unsigned char c) {
      const std::uint64_t difference = word ^ (kOnes * c);
      return (difference - kOnes) & ~difference & (kOnes << 7);
    };
    if (const auto found = equal(mark) | equal('\n') | equal('\r')) {
      return at + __builtin_ctzll(found) / 8;
    }
  }
#endif
  while (*at != mark && *at != '\n' && *at != '\r') ++at;
  return at;
}

struct Split {
  Row row;
  const char* next = nullptr;
  Index lines = 0;
};

// Cuts the row at `at` into the cells that it must have. The text must end in a line feed.
Split split_row(const char* at, const char* end, char separator, Cell* cells, Index width) {
  bool empty = true, visible = false, suspect = separator == '\t';
  Index lines = 1, count = 0;
  for (;; ++at) {
    while (*at == ' ') ++at;
    const char *first = at, *last;
    bool escaped = false;
    if (*at == '"') {
      for (first = ++at;; ++at) {
        if (at == end) return {Row::kUnfinished};
        at = find_stop(at, end, '"');
        if (*at == '\r' && at[1] != '\n') return {Row::kIrregular};
        lines += *at == '\n';
        if (*at != '"') continue;
        if (*++at != '"') break;
        escaped = true;
      }
      last = at - 1;
      suspect |= *first == separator || last[-1] == separator;
      while (*first == ' ') ++first;
    } else {
      last = at = find_stop(at, end, separator);
    }
    while (last > first && last[-1] == ' ') --last;
    cells[std::min(count++, width - 1)] = {first, last, escaped};
    if (!visible && first < last) {
      empty = false;
      visible = !may_be_space(*first);
    }
    if (*at != separator) break;
  }
  at += *at == '\r';
  // Quotes that join lines may be stray ones, if they stand beside a separator.
  if (*at != '\n' || (suspect && lines > 1)) return {Row::kIrregular};
  const bool filled = visible && count == width;
  return {filled ? Row::kFilled : empty ? Row::kBlank : Row::kIrregular, at + 1, lines};
}

// The nearest double to an unsigned decimal number. False if it is malformed or out of range.
bool convert(std::string_view digits, char decimal, double& value) {
  char copy[64];
  if (digits.size() >= sizeof copy) return false;
  char* end = std::replace_copy(digits.begin(), digits.end(), copy, decimal, '.');
#ifdef __cpp_lib_to_chars
  const auto [stop, error] = std::from_chars(copy, end, value);
  return stop == end && error == std::errc();
#else  // libc++ converts no doubles
  char* stop = nullptr;
  *end = '\0';
  value = std::strtod(copy, &stop);
  return stop == end && std::isfinite(value);
#endif
}

// Returns the kind of column that the cell belongs in.
ColumnKind read_number(const Cell& cell, const Dialect& dialect, double& value) {
  const char *at = cell.begin, *const end = cell.end;
  if (end - at > 1 && at[0] == '0' && is_digit(at[1])) return kSkipped;
  const bool negative = *at == '-';
  at += (at < end) & (negative | (*at == '+'));
  const char *const first = at, *mark = nullptr;
  std::uint64_t whole = 0;
  for (; at < end && is_digit(*at); ++at) whole = 10 * whole + (*at - '0');
  if (at < end && *at == dialect.decimal) {
    for (mark = at++; at < end && is_digit(*at); ++at) whole = 10 * whole + (*at - '0');
  }
  const Index digits = at - first - (mark != nullptr);
  if (digits == 0) {
    const auto same = [](char c, char low) { return (c >= 'A' && c <= 'Z' ? c + 32 : c) == low; };
    value = std::numeric_limits<double>::quiet_NaN();
    for (const std::string& blank : dialect.blanks) {
      if (std::equal(cell.begin, end, blank.begin(), blank.end(), same)) return kNumbers;
    }
    return kSkipped;
  }
  if (at == end && digits <= kExactDigits) {
    // Both operands are exact, so the quotient is correctly rounded.
    value = static_cast<double>(whole) / kPowersOfTen[mark ? at - mark - 1 : 0];
  } else if ((at < end && *at != 'e' && *at != 'E') ||
             !convert(cell.view().substr(first - cell.begin), dialect.decimal, value)) {
    return kSkipped;
  }
  value *= 1 - 2 * negative;  // a branch here would be wrong half of the time
  return mark ? kFractions : kNumbers;
}

// Gives a text the code that it had before, unless another has taken its slot since.
class TextCodes {
 public:
  explicit TextCodes(std::string& texts) : texts_(texts), slots_(kRememberedTexts) {}

  std::int32_t operator()(const Cell& cell) {
    if (cell.escaped) {
      for (const char* at = cell.begin; at < cell.end; at += 1 + (*at == '"')) texts_ += *at;
      return finish();
    }
    Slot& slot = slots_[std::hash<std::string_view>()(cell.view()) % kRememberedTexts];
    if (slot.code < 0 || slot.text != cell.view()) {
      texts_ += cell.view();
      slot = {cell.view(), finish()};
    }
    return slot.code;
  }

 private:
  struct Slot {
    std::string_view text;
    std::int32_t code = -1;
  };

  std::int32_t finish() {
    texts_ += '\0';
    return count_++;
  }

  std::string& texts_;
  std::vector<Slot> slots_;
  std::int32_t count_ = 0;
};

}  // namespace

DelimitedRows read_delimited(std::string_view text, const Dialect& dialect,
                             VectorOut<std::int8_t> kinds, MatrixOut<double> numbers,
                             Index first_row) {
  require(kinds.size() > 0 && numbers.rows() == kinds.size() && first_row >= 0 &&
              text.size() <= INT32_MAX,
          "The numbers do not fit the columns, or the text is too long.");
  require(std::string_view(" \"\r\n").find(dialect.separator) == text.npos,
          "The separator has another meaning.");
  text = text.substr(0, text.rfind('\n') + 1);
  DelimitedRows rows;
  rows.regular = text.find('\0') == text.npos;
  TextCodes code_of(rows.texts);
  const Index width = kinds.size();
  std::vector<Cell> cells(width);
  for (const char *at = text.data(), *end = at + text.size(); at < end && rows.regular;) {
    const auto [row, next, lines] = split_row(at, end, dialect.separator, cells.data(), width);
    rows.regular = row != Row::kIrregular;
    if (row == Row::kUnfinished || row == Row::kIrregular) break;
    if (row == Row::kFilled) {
      const Index place = first_row + static_cast<Index>(rows.lines.size());
      require(place < numbers.cols(), "There are more rows than the numbers have room for.");
      for (Index column = 0; column < width; ++column) {
        if (kinds[column] == kTexts) {
          rows.codes.push_back(code_of(cells[column]));
        } else if (kinds[column] != kSkipped) {
          double value = 0;
          const ColumnKind kind = read_number(cells[column], dialect, value);
          numbers(column, place) = value;
          // The processor does not foresee the writes to so many columns.
          __builtin_prefetch(&numbers(column, std::min(place + 16, numbers.cols() - 1)), 1);
          if (kind != kNumbers && kind != kinds[column]) kinds[column] = kind;
        }
      }
      rows.lines.push_back(rows.line_count);
    }
    rows.line_count += lines;
    at = next;
    rows.bytes = at - text.data();
  }
  return rows;
}

}  // namespace ambilearn
