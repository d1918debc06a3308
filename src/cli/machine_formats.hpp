// CSV and JSON. Both hold whole names and plain numbers. JSON has null for a number that is absent,
// infinite or NaN.
#pragma once

#include "analysis/table.hpp"
#include "cli/output.hpp"

namespace weft::cli {

void write_csv(Output& out, const analysis::Table& table);

std::string json_string(std::string_view text);
// An array with an object for each row.
void write_json_rows(Output& out, const analysis::Table& table);
// One row's keys and values, without the braces, so that the caller can add more.
void write_json_members(Output& out, const analysis::Table& table, size_t row = 0);

}  // namespace weft::cli
