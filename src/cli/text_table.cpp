#include "cli/text_table.hpp"

#include <algorithm>

#include "base/demangle.hpp"
#include "base/text.hpp"
#include "cli/units.hpp"

namespace weft::cli {
namespace {

using analysis::Absent;
using analysis::Cell;
using analysis::Column;
using analysis::Name;
using analysis::Need;
using analysis::Unit;

constexpr size_t kGap = 2;
constexpr size_t kWidestText = 20;  // of a column other than the name

std::string text_of(const Cell& cell, Unit unit, size_t width) {
  if (const auto* name = std::get_if<Name>(&cell)) {
    return shorten(printable(name->text), width, name->is_function);
  }
  if (const auto* flag = std::get_if<bool>(&cell)) return *flag ? "yes" : "no";
  if (const auto* real = std::get_if<double>(&cell)) {
    return unit == Unit::kPercent ? fmt::format("{:.1f}%", *real) : format_real(*real);
  }
  if (std::holds_alternative<Absent>(cell)) return "-";
  const int64_t number = std::get<int64_t>(cell);
  if (unit == Unit::kNanos) return format_duration(number);
  if (unit == Unit::kBytes) {
    const auto size = static_cast<uint64_t>(number);
    return number < 0 ? fmt::format("-{}", format_bytes(-size)) : format_bytes(size);
  }
  return unit == Unit::kCount ? format_count(number) : std::to_string(number);
}

bool is_zero(const Cell& cell) {
  if (const auto* real = std::get_if<double>(&cell)) return *real == 0;
  const auto* number = std::get_if<int64_t>(&cell);
  return number != nullptr ? *number == 0 : std::holds_alternative<Absent>(cell);
}

struct Shown {
  const Column* column;
  size_t width;
  bool is_text = false;
};

std::vector<Shown> measure(const analysis::Table& table, const Column& name) {
  std::vector<Shown> shown;
  for (const Column& column : table.columns) {
    if (&column == &name || column.need == Need::kNever) continue;
    Shown measured{&column, column.heading.size()};
    bool all_zero = true;
    bool all_absent = table.rows > 0;
    for (size_t row = 0; row < table.rows; ++row) {
      const Cell cell = column.cell(row);
      all_zero &= is_zero(cell);
      all_absent &= std::holds_alternative<Absent>(cell);
      measured.is_text |= std::holds_alternative<Name>(cell);
      measured.width =
          std::max(measured.width, display_width(text_of(cell, column.unit, kWidestText)));
    }
    if (!all_absent && !(column.hide_if_zero && all_zero)) shown.push_back(measured);
  }
  return shown;
}

// Returns the width that is left for names.
size_t make_room(std::vector<Shown>& shown, size_t width, size_t longest_name) {
  while (true) {
    size_t used = 0;
    for (const Shown& each : shown) used += each.width + kGap;
    const size_t left = width - std::min(width, used);
    const auto least = std::min_element(
        shown.rbegin(), shown.rend(),
        [](const Shown& a, const Shown& b) { return a.column->need < b.column->need; });
    if (least == shown.rend() || least->column->need == Need::kAlways)
      return std::max<size_t>(left, 8);
    const size_t wanted = least->column->need == Need::kHigh ? width * 9 / 20 : width * 2 / 5;
    if (left >= std::min(longest_name, wanted)) return left;
    shown.erase(std::next(least).base());
  }
}

const Column& name_column(const analysis::Table& table) {
  return *std::ranges::find(table.columns, "name", &Column::key);
}

size_t longest_name(const analysis::Table& table, std::string_view heading) {
  const Column& name = name_column(table);
  size_t longest = heading.size();
  for (size_t row = 0; row < table.rows; ++row) {
    longest = std::max(longest, std::get<Name>(name.cell(row)).text.size());
  }
  return longest;
}

void write_cell(Output& out, const Shown& shown, std::string_view text) {
  const std::string padding(shown.width - display_width(text), ' ');
  shown.is_text ? out << text << padding : out << padding << text;
  out << std::string(kGap, ' ');
}

}  // namespace

void write_text_table(Output& out, const analysis::Table& table, std::string_view name_heading) {
  const Column& name = name_column(table);
  std::vector<Shown> shown = measure(table, name);
  const size_t name_width = make_room(shown, out.width(), longest_name(table, name_heading));

  for (const Shown& each : shown) write_cell(out, each, each.column->heading);
  out << elide(name_heading, name_width) << "\n";
  for (size_t row = 0; row < table.rows; ++row) {
    for (const Shown& each : shown) {
      const Cell cell = each.column->cell(row);
      const bool blank = each.column->hide_if_zero && is_zero(cell);
      write_cell(out, each, blank ? "" : text_of(cell, each.column->unit, kWidestText));
    }
    out << text_of(name.cell(row), name.unit, name_width) << "\n";
  }
}

void write_text_panels(Output& out, const analysis::Table& table, std::string_view name_heading) {
  const Column& name = name_column(table);
  const size_t room = out.width() - std::min(longest_name(table, name_heading), out.width() / 4);
  const std::vector<Shown> shown = measure(table, name);
  for (auto next = shown.begin(); next != shown.end();) {
    if (next != shown.begin()) out << "\n";
    analysis::Table panel{.columns = {name}, .rows = table.rows};
    size_t used = 0;
    do {
      used += next->width + kGap;
      panel.columns.push_back(*next->column);
      ++next;
    } while (next != shown.end() && used + next->width + kGap <= room);
    write_text_table(out, panel, name_heading);
  }
}

void write_text_record(Output& out, const analysis::Table& table) {
  constexpr size_t kHeadingWidth = 23;
  for (const Column& column : table.columns) {
    const Cell cell = column.cell(0);
    if (column.hide_if_zero && is_zero(cell)) continue;
    out.print("{:{}}{}\n", column.heading, kHeadingWidth,
              text_of(cell, column.unit, out.width() - kHeadingWidth));
  }
}

}  // namespace weft::cli
