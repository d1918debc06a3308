// The parts of the summary that only some traces have: pauses, metrics and counters.
#pragma once

#include "analysis/summary.hpp"
#include "cli/output.hpp"

namespace weft::cli {

// Each writes nothing if the trace has none.
void write_pauses(Output& out, const analysis::Summary& summary);
void write_metrics(Output& out, const analysis::Summary& summary);
void write_counters(Output& out, const analysis::Summary& summary);

// A name for each counter, whichever processes have it.
std::vector<std::string_view> counter_names(const analysis::Summary& summary);

}  // namespace weft::cli
