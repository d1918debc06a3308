#pragma once

#include <limits>
#include <string_view>
#include <vector>

#include "analysis/table.hpp"
#include "trace/trace.hpp"

namespace weft::analysis {

// One counter of one process, over all of its threads.
struct CounterRow {
  static constexpr double kNone = std::numeric_limits<double>::quiet_NaN();

  const trace::Process* process = nullptr;
  std::string_view category;
  std::string_view name;
  uint64_t samples = 0;
  uint64_t not_finite = 0;
  double first = kNone;
  double last = kNone;
  // These three are of the finite values. Each counts toward the mean for as long as it held: up to
  // the next or the end of its process, pauses aside.
  double min = kNone;
  double max = kNone;
  double mean = kNone;
};

// In order of category, name and process.
std::vector<CounterRow> compute_counters(const trace::Trace& trace, size_t workers);

Table counters_table(const std::vector<CounterRow>& rows);

}  // namespace weft::analysis
