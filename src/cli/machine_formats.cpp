#include "cli/machine_formats.hpp"

#include <algorithm>
#include <cmath>

#include "base/text.hpp"

namespace weft::cli {
namespace {

using analysis::Cell;
using analysis::Column;

std::string csv_string(std::string_view text) {
  std::string field = as_utf8(text);
  // A spreadsheet would run it as a formula.
  if (!field.empty() && std::string_view("=+-@\t\r").find(field[0]) != std::string_view::npos)
    field.insert(field.begin(), '\'');
  // The other separators are quoted too, for spreadsheets that split at them.
  const auto needs_quotes = [](char c) {
    return c == ',' || c == ';' || c == '"' || (c >= 0 && c < ' ');
  };
  if (std::ranges::none_of(field, needs_quotes)) return field;
  std::string quoted = "\"";
  for (const char c : field) quoted.append(c == '"' ? 2 : 1, c);
  return quoted + '"';
}

struct Dialect {
  std::string (*quote)(std::string_view);
  std::string_view absent;
  bool has_infinity;  // and NaN
};
constexpr Dialect kCsv{csv_string, "", true};
constexpr Dialect kJson{json_string, "null", false};

void write_real(Output& out, double real, analysis::Unit unit, const Dialect& dialect) {
  if (unit == analysis::Unit::kPercent) real = std::round(real * 1e4) / 1e4;
  if (std::isfinite(real) || dialect.has_infinity) {
    out.print("{}", std::isnan(real) ? std::fabs(real) : real);
  } else {
    out << dialect.absent;
  }
}

void write_cell(Output& out, const Column& column, size_t row, const Dialect& dialect) {
  const Cell cell = column.cell(row);
  if (const auto* number = std::get_if<int64_t>(&cell)) {
    const fmt::format_int digits(*number);
    out << std::string_view(digits.data(), digits.size());
  } else if (const auto* name = std::get_if<analysis::Name>(&cell)) {
    out << (out.is_terminal() ? dialect.quote(printable(name->text)) : dialect.quote(name->text));
  } else if (const auto* flag = std::get_if<bool>(&cell)) {
    out << (*flag ? "true" : "false");
  } else if (const auto* real = std::get_if<double>(&cell)) {
    write_real(out, *real, column.unit, dialect);
  } else {
    out << dialect.absent;
  }
}

}  // namespace

void write_csv(Output& out, const analysis::Table& table) {
  const auto after = [&](const Column& column) {
    return &column == &table.columns.back() ? "\n" : ",";
  };
  for (const Column& column : table.columns) out << column.key << after(column);
  for (size_t row = 0; row < table.rows; ++row) {
    for (const Column& column : table.columns) {
      write_cell(out, column, row, kCsv);
      out << after(column);
    }
  }
}

std::string json_string(std::string_view text) {
  std::string quoted = "\"";
  for (const char c : as_utf8(text)) {
    if (static_cast<unsigned char>(c) < 0x20 || c == 0x7f) {
      quoted += fmt::format("\\u{:04x}", static_cast<int>(c));
      continue;
    }
    if (c == '"' || c == '\\') quoted += '\\';
    quoted += c;
  }
  return quoted + '"';
}

void write_json_rows(Output& out, const analysis::Table& table) {
  out << "[";
  for (size_t row = 0; row < table.rows; ++row) {
    out << (row == 0 ? "\n  {" : ",\n  {");
    write_json_members(out, table, row);
    out << "}";
  }
  out << (table.rows == 0 ? "]" : "\n]");
}

void write_json_members(Output& out, const analysis::Table& table, size_t row) {
  for (const Column& column : table.columns) {
    out << (&column == table.columns.data() ? "\"" : ", \"") << column.key << "\": ";
    write_cell(out, column, row, kJson);
  }
}

}  // namespace weft::cli
