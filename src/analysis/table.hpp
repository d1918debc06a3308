// The result of an analysis: typed columns, which the terminal, CSV and JSON all render. Cells are
// made on demand, so a table of millions of rows is no second copy of them.
#pragma once

#include <cstdint>
#include <functional>
#include <string>
#include <string_view>
#include <variant>
#include <vector>

namespace weft::analysis {

struct Name {
  std::string_view text;
  bool is_function = false;  // It may be shortened as a C++ name.
};

// What was not measured, as opposed to zero.
using Absent = std::monostate;

using Cell = std::variant<int64_t, double, bool, Name, Absent>;

enum class Unit : uint8_t { kCount, kNanos, kBytes, kPercent, kPlain };

// How much a column is missed on a terminal, where those that don't fit are left out.
enum class Need : uint8_t {
  kNever,  // only in CSV and JSON
  kLow,
  kMedium,
  kHigh,
  kAlways,
};

struct Column {
  std::string_view key;      // in CSV and JSON
  std::string_view heading;  // on a terminal
  Unit unit;
  Need need;
  std::function<Cell(size_t row)> cell;
  bool hide_if_zero = false;  // on a terminal
};

// It refers to the trace and the results that it was made from.
struct Table {
  std::vector<Column> columns;
  size_t rows = 0;
};

}  // namespace weft::analysis
