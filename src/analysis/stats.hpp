// Statistics of events by category and name, over all threads and processes.
#pragma once

#include <span>
#include <string_view>
#include <vector>

#include "analysis/distribution.hpp"
#include "analysis/table.hpp"
#include "trace/trace.hpp"

namespace weft::analysis {

// What is added up for one name. Only `unfinished` counts ranges that never ended.
struct Totals {
  Distribution durations;
  // While it was the latest range to have begun on its thread, of any source. For a span, all of
  // it.
  Nanos self = 0;
  // Of the device work that its thread launched while it was open.
  Nanos launched = 0;
  uint64_t unfinished = 0;
  uint64_t failed = 0;
  bool on_device = false;

  void merge(Totals&& other);
};

struct StatsRow {
  std::string_view category;
  std::string_view name;
  Traits traits = 0;
  bool is_mark = false;
  Totals totals;
};

// How well device work lines up with the calls that launched it.
struct LaunchCheck {
  uint64_t operations = 0;
  uint64_t linked = 0;
  uint64_t started_before_launch = 0;
  Nanos most_early = 0;

  void merge(const LaunchCheck& other);
};

struct Stats {
  std::vector<StatsRow> rows;
  LaunchCheck launches;
  Nanos host_time = 0;    // The sum of self times on the host,
  Nanos device_time = 0;  // and on devices.

  // A row's self time as a share of one of those two.
  [[nodiscard]] double percent(const StatsRow& row) const;
};

Stats compute_stats(const trace::Trace& trace, size_t workers);

using RowList = std::vector<const StatsRow*>;

// The rows that hold anything, by falling total time.
RowList by_total_time(const Stats& stats);
Table stats_table(const Stats& stats, const RowList& rows);

}  // namespace weft::analysis
