#pragma once

#include "analysis/summary.hpp"
#include "cli/output.hpp"

namespace weft::cli {

inline constexpr size_t kSummaryRows = 8;

// All but the problems, which go to stderr.
void write_summary_text(Output& out, const trace::Trace& trace, const analysis::Summary& summary);

}  // namespace weft::cli
