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
Setter add_tool;

// Call once all options are set.
void settle(collector::RecordOptions& options);

// The names in --trace and --no-trace that were neither Weft's nor the program's.
std::vector<std::string> unknown_categories(const wire::Settings& settings, uint64_t filters_met);

}  // namespace weft::cli
