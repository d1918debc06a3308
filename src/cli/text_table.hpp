#pragma once

#include "analysis/table.hpp"
#include "cli/output.hpp"

namespace weft::cli {

// Fits the output's width: the column called "name" goes last and takes the room that is left, and
// the least needed columns make way for it.
void write_text_table(Output& out, const analysis::Table& table,
                      std::string_view name_heading = "name");

// For a table whose columns are all needed. Those that don't fit go into further tables below,
// which repeat the names.
void write_text_panels(Output& out, const analysis::Table& table,
                       std::string_view name_heading = "name");

// A table of one row, as a line for each column.
void write_text_record(Output& out, const analysis::Table& table);

}  // namespace weft::cli
