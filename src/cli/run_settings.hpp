// From the words of `weft run`'s options to what the collector and the probe are told.
#pragma once

#include <string>
#include <vector>

#include "collector/record.hpp"

namespace weft::cli {

// Each throws an Error that names any mistake, and leaves the option's own name to the caller.
using Setter = void(const std::string& text, collector::RecordOptions& options);

Setter add_categories;
Setter leave_out_categories;
Setter add_window;
Setter set_capture_range;
Setter add_metrics;
Setter add_keep;
Setter set_most_snapshots;
Setter add_range_limit;
Setter add_tools;

// Call once all options are set.
void settle(collector::RecordOptions& options);

// A sentence for each name that an option gave and the program never used.
std::vector<std::string> names_not_met(const collector::RecordOptions& options,
                                       const collector::NamesMet& met);

}  // namespace weft::cli
